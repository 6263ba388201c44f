package route

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
)

// Registry holds every operation, published or not. It is private to the process: clients see only a [Surface].
type Registry struct {
	log       *slog.Logger
	toolsets  []Toolset
	endpoints []*endpoint
	byName    map[string]*endpoint
	resources map[string][]Resource // by toolset prefix

	// While toolsets register: the prefix of the present one, and the mistakes so far.
	prefix   string
	mistakes []error
}

// NewRegistry registers the toolsets, in order. It opens nothing.
func NewRegistry(log *slog.Logger, toolsets ...Toolset) (*Registry, error) {
	r := &Registry{log: log, toolsets: toolsets, byName: map[string]*endpoint{}, resources: map[string][]Resource{}}
	for _, toolset := range toolsets {
		r.prefix = toolset.Prefix
		toolset.Register(r)
	}
	return r, errors.Join(r.mistakes...)
}

// AddResource registers a resource of the toolset.
func (r *Registry) AddResource(resource Resource) {
	r.resources[r.prefix] = append(r.resources[r.prefix], resource)
}

func (r *Registry) add(e *endpoint) {
	var mistake string
	switch {
	case !strings.HasPrefix(e.Name, r.prefix):
		mistake = "its name must start with " + r.prefix
	case r.byName[e.Name] != nil:
		mistake = "its name is taken"
	case e.Title == "" || e.Description == "" || e.Method == "" || e.Path == "":
		mistake = "it needs a title, a description, a method and a path"
	case e.Status == http.StatusNoContent && !e.RESTOnly:
		mistake = "a tool must return a body"
	default:
		r.endpoints = append(r.endpoints, e)
		r.byName[e.Name] = e
		return
	}
	r.mistakes = append(r.mistakes, fmt.Errorf("operation %s: %s", e.Name, mistake))
}

// Call runs the named operation through its route, whether or not it is published, and decodes the body into an O.
// The arguments are anything that encodes as a JSON object. If the route refuses the call, the error is an [*Error].
//
// It is how one toolset uses another without importing it, and how a spec calls a toolset without a server.
func Call[O any](ctx context.Context, r *Registry, name string, arguments any) (O, error) {
	var output O
	e := r.byName[name]
	if e == nil || e.raw != nil {
		return output, fmt.Errorf("no operation is named %s", name)
	}
	encoded, err := encode(arguments)
	if err != nil {
		return output, err
	}
	body, err := r.call(ctx, e, encoded)
	if err != nil || len(body) == 0 {
		return output, err
	}
	err = json.Unmarshal(body, &output)
	return output, err
}
