package server

import "github.com/lorekeeper/lorekeeper/server/route"

// studioToolsets wires the studio_ tools to their dependencies.
func studioToolsets(config Config) []route.Toolset {
	return nil
}
