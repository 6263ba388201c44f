package route

import (
	"maps"
	"path"
	"reflect"
	"slices"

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
