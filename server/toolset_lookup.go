package server

import "github.com/lorekeeper/lorekeeper/server/route"

// lookupToolsets wires the lookup_ tools to their dependencies.
func lookupToolsets(config Config) []route.Toolset {
	return nil
}
