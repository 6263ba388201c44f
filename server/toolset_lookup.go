package server

import (
	"github.com/lorekeeper/lorekeeper/server/lore"
	"github.com/lorekeeper/lorekeeper/server/lore/starter"
	"github.com/lorekeeper/lorekeeper/server/lore/store"
	"github.com/lorekeeper/lorekeeper/server/route"
)

// lookupToolsets wires the lookup_ tools to their dependencies.
func lookupToolsets(config Config) []route.Toolset {
	library := store.NewLibrary(config.DataDir, starter.Books)
	toolset := lore.Toolset(lore.Repositories{
		Catalog:   library,
		Spells:    library.Spells(),
		Creatures: library.Creatures(),
		Equipment: library.Equipment(),
		Options:   library.Options(),
		Rules:     library.Rules(),
	})
	toolset.Close = library.Close
	return []route.Toolset{toolset}
}
