// Package server assembles Lorekeeper's toolsets and serves them over stdio and HTTP.
package server

import (
	"slices"

	mcpserver "github.com/mark3labs/mcp-go/server"

	"github.com/lorekeeper/lorekeeper/internal/buildinfo"
	"github.com/lorekeeper/lorekeeper/server/route"
)

// maxMessageBytes bounds an MCP message, on either transport.
const maxMessageBytes = 4 << 20

// Server is the toolsets, and the part of them that is published.
type Server struct {
	config   Config
	registry *route.Registry
	surface  *route.Surface
	mcp      *mcpserver.MCPServer
}

// New assembles a server. It opens no file and no connection: toolsets do that on first use.
func New(config Config) (*Server, error) {
	return assemble(config, slices.Concat(lookupToolsets(config), studioToolsets(config), bbsToolsets(config)))
}

func assemble(config Config, toolsets []route.Toolset) (*Server, error) {
	s := &Server{config: config}
	var err error
	if s.registry, err = route.NewRegistry(config.Log, toolsets...); err != nil {
		return nil, err
	}
	if s.surface, err = s.registry.Publish(config.Tools...); err != nil {
		return nil, err
	}
	if s.mcp, err = s.surface.MCP(s.info()); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Server) info() route.Info {
	return route.Info{Name: "lorekeeper", Version: buildinfo.Version(), NeedsToken: s.config.Token != ""}
}

// Close releases whatever the toolsets opened.
func (s *Server) Close() error {
	return s.registry.Close()
}
