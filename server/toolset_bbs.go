package server

import "github.com/lorekeeper/lorekeeper/server/route"

// bbsToolsets wires the bbs_ and tw2002_ tools to their dependencies.
func bbsToolsets(config Config) []route.Toolset {
	return nil
}
