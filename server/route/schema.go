package route

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
)

// inputSchema describes an operation's arguments, wherever in the request each one travels.
func inputSchema(op Operation, t reflect.Type) (*huma.Schema, error) {
	in := newInliner("")
	s := in.Schema(t, false, "")
	if s.Type != huma.TypeObject || len(in.Map()) > 0 {
		return nil, fmt.Errorf("operation %s: the input must be a struct that does not contain itself", op.Name)
	}
	s.Required = slices.DeleteFunc(s.Required, func(name string) bool { return s.Properties[name].Default != nil })
	for name, property := range s.Properties {
		property.Nullable = false
		if op.readOnly() && !fitsURL(property) {
			return nil, fmt.Errorf("operation %s: %s does not fit in a URL", op.Name, name)
		}
	}
	for _, name := range op.pathArguments() {
		if !slices.Contains(s.Required, name) {
			return nil, fmt.Errorf("operation %s: the input needs a required member %s", op.Name, name)
		}
		if property := s.Properties[name]; property.Type == huma.TypeString && property.MinLength == nil {
			property.MinLength = new(1)
		}
	}
	if len(s.Properties) == 0 {
		s.Extensions = map[string]any{"properties": struct{}{}} // huma omits it, and OpenAI's API insists on it
	}
	s.PrecomputeMessages()
	makePortable(s)
	return s, nil
}

// makePortable rewrites what huma says in ways that some clients refuse.
func makePortable(s *huma.Schema) {
	s.PatternDescription = "" // a keyword of huma's own, which lives on in its messages
	if s.Nullable {
		value := *s
		value.Nullable, value.Description = false, ""
		*s = huma.Schema{Description: s.Description, AnyOf: []*huma.Schema{&value, {Type: huma.TypeNull}}}
	}
	for name, property := range s.Properties {
		// An optional member is left out when it is nil.
		property.Nullable = property.Nullable && slices.Contains(s.Required, name)
		makePortable(property)
	}
	values, _ := s.AdditionalProperties.(*huma.Schema)
	for _, part := range append([]*huma.Schema{s.Items, values}, s.AnyOf...) {
		if part != nil {
			makePortable(part)
		}
	}
}

// outputSchema describes a body in a document of its own.
func outputSchema(t reflect.Type) *huma.Schema {
	in := newInliner("#/$defs/")
	s := in.body(t)
	if len(in.Map()) > 0 {
		s.Extensions = map[string]any{"$defs": in.Map()}
	}
	return s
}

func (in *inliner) body(t reflect.Type) *huma.Schema {
	s := in.Schema(t, false, "")
	s.Nullable = false
	makePortable(s)
	return s
}

func fitsURL(s *huma.Schema) bool {
	if s.Type == huma.TypeArray {
		return s.Items.Type != huma.TypeArray && fitsURL(s.Items)
	}
	return s.Type != huma.TypeObject
}

func propertyNames(s *huma.Schema) string {
	return strings.Join(slices.Sorted(maps.Keys(s.Properties)), ", ")
}
