package route

import (
	"fmt"
	"maps"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/danielgtaylor/huma/v2"
)

// inliner is a huma.Registry that writes each type where it is used, since many MCP clients follow no $ref.
// Only a type that contains itself gets a definition and a reference.
type inliner struct {
	huma.Registry // holds the definitions
	refPrefix     string
	// building holds the structs under construction, and whether each turned out to contain itself.
	building map[reflect.Type]bool
}

func newInliner(refPrefix string) *inliner {
	return &inliner{huma.NewMapRegistry(refPrefix, huma.DefaultSchemaNamer), refPrefix, map[reflect.Type]bool{}}
}

// Schema implements huma.Registry.
func (in *inliner) Schema(t reflect.Type, _ bool, _ string) *huma.Schema {
	pointer := t.Kind() == reflect.Pointer
	if pointer {
		t = t.Elem()
	}
	var s *huma.Schema
	if t.Kind() == reflect.Struct {
		s = in.structSchema(t)
	} else {
		s = huma.SchemaFromType(in, t)
	}
	if s == nil {
		return nil
	}
	// huma takes null away again from a pointer that is left out when nil.
	s.Nullable = pointer && s.Type != ""
	if pointer && s.Ref != "" {
		return &huma.Schema{AnyOf: []*huma.Schema{s, {Type: huma.TypeNull}}}
	}
	if s.Type == huma.TypeInteger || s.Type == huma.TypeNumber {
		s.Format = "" // int64 and double are OpenAPI's words, which JSON Schema validators complain of
	}
	if enum, ok := reflect.TypeAssert[Enum](reflect.New(t)); ok && s.Type == huma.TypeString {
		for _, value := range enum.Values() {
			s.Enum = append(s.Enum, value)
		}
	}
	return s
}

func (in *inliner) structSchema(t reflect.Type) *huma.Schema {
	if _, recursive := in.building[t]; recursive {
		in.building[t] = true
		return &huma.Schema{Ref: in.refPrefix + definitionName(t)}
	}
	in.building[t] = false
	defer delete(in.building, t)
	s := huma.SchemaFromType(in, t)
	if s.Type == huma.TypeObject {
		in.addPromoted(s, t)
	}
	if in.building[t] {
		definition := *s
		in.Map()[definitionName(t)] = &definition
	}
	return s
}

// addPromoted adds the members of unexported embedded structs, which JSON encodes and huma skips.
func (in *inliner) addPromoted(s *huma.Schema, t reflect.Type) {
	for field := range t.Fields() {
		if !field.Anonymous || field.Tag.Get("json") != "" {
			continue
		}
		embedded := in.Schema(field.Type, false, "")
		for _, name := range slices.Sorted(maps.Keys(embedded.Properties)) {
			if s.Properties[name] == nil {
				s.Properties[name] = embedded.Properties[name]
				if slices.Contains(embedded.Required, name) {
					s.Required = append(s.Required, name)
				}
			}
		}
		if field.Type.Kind() == reflect.Pointer { // a nil one takes its members with it
			s.Required = slices.DeleteFunc(s.Required, func(name string) bool { return embedded.Properties[name] != nil })
		}
	}
}

func definitionName(t reflect.Type) string {
	return path.Base(t.PkgPath()) + "." + huma.DefaultSchemaNamer(t, "")
}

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
	dropPatternDescriptions(s)
	return s, nil
}

// dropPatternDescriptions removes a keyword of huma's own, which strict validators refuse. It lives on in the messages.
func dropPatternDescriptions(s *huma.Schema) {
	if s == nil {
		return
	}
	s.PatternDescription = ""
	for _, part := range slices.Concat(slices.Collect(maps.Values(s.Properties)), s.AnyOf, []*huma.Schema{s.Items}) {
		dropPatternDescriptions(part)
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
	dropPatternDescriptions(s)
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
