package server

import (
	"github.com/lorekeeper/lorekeeper/server/bbs"
	"github.com/lorekeeper/lorekeeper/server/bbs/session"
	"github.com/lorekeeper/lorekeeper/server/route"
	"github.com/lorekeeper/lorekeeper/server/tw2002"
)

// bbsToolsets wires the bbs_ and tw2002_ tools to their dependencies.
func bbsToolsets(config Config) []route.Toolset {
	pool := session.NewPool(config.Boards, session.DefaultLimits())
	return []route.Toolset{bbs.Toolset(pool), tw2002.Toolset(pool)}
}
