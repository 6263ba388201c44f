package route

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Surface is the part of a [Registry] that clients can see. What is not on it has no tool and no route.
type Surface struct {
	registry  *Registry
	endpoints []*endpoint
	resources []Resource
}

// Info is what a server says of itself to its clients.
type Info struct {
	Name, Version string
	// NeedsToken says that HTTP requests must carry a bearer token.
	NeedsToken bool
}

// Publish picks the operations whose names start with any of the prefixes, in the order of their registration.
func (r *Registry) Publish(prefixes ...string) (*Surface, error) {
	if len(prefixes) == 0 {
		return nil, errors.New("no tool prefix is given: " + r.knownPrefixes())
	}
	for _, prefix := range prefixes {
		if prefix == "" || !anyStartsWith(r.endpoints, prefix) {
			return nil, fmt.Errorf("no tool has the prefix %q: %s", prefix, r.knownPrefixes())
		}
	}
	s := &Surface{registry: r}
	for _, e := range r.endpoints {
		if !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(e.Name, prefix) }) {
			continue
		}
		if e.raw == nil {
			if _, err := e.input(); err != nil {
				return nil, err
			}
		}
		s.endpoints = append(s.endpoints, e)
	}
	for _, toolset := range r.toolsets {
		if anyStartsWith(s.endpoints, toolset.Prefix) {
			s.resources = append(s.resources, r.resources[toolset.Prefix]...)
		}
	}
	return s, nil
}

func anyStartsWith(endpoints []*endpoint, prefix string) bool {
	return slices.ContainsFunc(endpoints, func(e *endpoint) bool { return strings.HasPrefix(e.Name, prefix) })
}

func (r *Registry) knownPrefixes() string {
	prefixes := make([]string, len(r.toolsets))
	for i, toolset := range r.toolsets {
		prefixes[i] = toolset.Prefix
	}
	return "the prefixes are " + strings.Join(prefixes, ", ")
}
