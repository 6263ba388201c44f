// Command lorekeeper serves game lore, agent traces and telnet boards as MCP tools and REST routes.
package main

import (
	"context"

	"github.com/alecthomas/kong"
)

// dataDir is the path of the data folder, which may not exist yet.
type dataDir string

type commandLine struct {
	DataDir string        `env:"LOREKEEPER_DATA_DIR"`
	Import  importCommand `cmd:"" help:"Load Open5e data."`
}

func main() {
	var line commandLine
	command := kong.Parse(&line, kong.BindTo(context.Background(), (*context.Context)(nil)))
	command.FatalIfErrorf(command.Run(dataDir(line.DataDir)))
}
