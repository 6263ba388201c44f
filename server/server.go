// Package server assembles Lorekeeper's toolsets and serves them over stdio and HTTP.
package server

import (
	"slices"

	"github.com/lorekeeper/lorekeeper/server/route"
)

// Server is the toolsets, and the part of them that is published.
type Server struct {
	registry *route.Registry
	surface  *route.Surface
}

// New assembles a server. It opens no file and no connection: toolsets do that on first use.
func New(config Config) (*Server, error) {
	toolsets := slices.Concat(lookupToolsets(config), studioToolsets(config), bbsToolsets(config))
	registry, err := route.NewRegistry(config.Log, toolsets...)
	if err != nil {
		return nil, err
	}
	surface, err := registry.Publish(config.Tools...)
	if err != nil {
		return nil, err
	}
	return &Server{registry: registry, surface: surface}, nil
}

// Close releases whatever the toolsets opened.
func (s *Server) Close() error {
	return s.registry.Close()
}
