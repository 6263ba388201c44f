package route

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"
)

// Proxy is one operation that stands for several, which may stay hidden. Its selector picks the target; its other
// arguments are those of the targets, and its body is the target's body.
type Proxy struct {
	// Operation describes the proxy itself. A GET may have only GETs as targets.
	Operation
	// Selector names the argument that picks a target, such as "command".
	Selector string
	Targets  []Target
}

// Target is the operation that a proxy runs for one value of its selector.
type Target struct {
	Value     string
	Operation string
}

// targetBody stands for a proxy's output. A union of the targets' schemas would need a combinator at the root.
type targetBody struct{}

// Schema implements huma.SchemaProvider.
func (targetBody) Schema(huma.Registry) *huma.Schema {
	return &huma.Schema{Type: huma.TypeObject, Description: "The answer of the chosen target.", AdditionalProperties: true}
}

// AddProxy registers a proxy. Its targets may belong to any toolset.
func (r *Registry) AddProxy(p Proxy) {
	r.add(&endpoint{
		Operation: p.Operation,
		input:     sync.OnceValues(func() (*huma.Schema, error) { return r.proxySchema(p) }),
		output:    reflect.TypeFor[targetBody](),
		run: func(ctx context.Context, args arguments) ([]byte, error) {
			chosen := slices.IndexFunc(p.Targets, func(t Target) bool { return t.Value == args[p.Selector] })
			delete(args, p.Selector)
			encoded, err := encode(args)
			if err != nil {
				return nil, err
			}
			return r.call(ctx, r.byName[p.Targets[chosen].Operation], encoded)
		},
	})
}

func (r *Registry) proxySchema(p Proxy) (*huma.Schema, error) {
	selector := &huma.Schema{Type: huma.TypeString}
	properties := map[string]*huma.Schema{}
	takenBy := map[string][]string{}
	var choices []string
	for _, t := range p.Targets {
		target := r.byName[t.Operation]
		if err := p.mayReach(target); err != nil {
			return nil, fmt.Errorf("proxy %s: target %s: %w", p.Name, t.Operation, err)
		}
		input, err := target.input()
		if err != nil {
			return nil, err
		}
		selector.Enum = append(selector.Enum, t.Value)
		choices = append(choices, t.Value+": "+target.Title+".")
		for name, property := range input.Properties {
			if known := properties[name]; name == p.Selector || known != nil && !sameConstraints(*known, *property) {
				return nil, fmt.Errorf("proxy %s: its argument %s would have two meanings", p.Name, name)
			}
			// The target fills in its own default: here it would reach targets that do not take the argument.
			shared := *property
			shared.Default = nil
			properties[name] = &shared
			takenBy[name] = append(takenBy[name], t.Value)
		}
	}
	for name, values := range takenBy {
		if len(values) < len(p.Targets) {
			note := fmt.Sprintf(" Only with %s %s.", p.Selector, strings.Join(values, " or "))
			properties[name].Description = strings.TrimSpace(properties[name].Description + note)
		}
	}
	selector.Description = strings.Join(choices, " ")
	properties[p.Selector] = selector
	return &huma.Schema{
		Type: huma.TypeObject, Properties: properties, Required: []string{p.Selector}, AdditionalProperties: false,
	}, nil
}

// mayReach keeps a proxy's annotations true of everything behind it.
func (p Proxy) mayReach(target *endpoint) error {
	switch {
	case target == nil || target.RESTOnly:
		return errors.New("there is no such tool")
	case p.readOnly() && !target.readOnly(),
		p.Idempotent && !target.readOnly() && !target.Idempotent,
		target.Destructive && !p.Destructive,
		target.OpenWorld && !p.OpenWorld:
		return errors.New("it does more than the proxy admits")
	}
	return nil
}

func sameConstraints(a, b huma.Schema) bool {
	constraints := func(s huma.Schema) string {
		s.Description, s.Default, s.Examples = "", nil, nil
		encoded, _ := s.MarshalJSON() // it holds only JSON values
		return string(encoded)
	}
	return constraints(a) == constraints(b)
}
