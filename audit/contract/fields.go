package contract

import (
	"reflect"
	"slices"
	"strings"
)

// field is one key of the file, as a struct tag declares it.
type field struct {
	key, doc                               string
	enum                                   []string
	required, verbatim, glob, vars, object bool
	index                                  int
}

func fieldsOf(structure reflect.Type) []field {
	var fields []field
	for i := range structure.NumField() {
		tag := structure.Field(i).Tag
		words := strings.Split(tag.Get("key"), ",")
		if words[0] == "" {
			continue
		}
		has := func(option string) bool { return slices.Contains(words[1:], option) }
		fields = append(fields, field{
			key: words[0], doc: tag.Get("doc"), index: i,
			enum:     strings.FieldsFunc(tag.Get("enum"), func(r rune) bool { return r == ',' }),
			required: has("required"), verbatim: has("verbatim"), glob: has("glob"), vars: has("vars"), object: has("object"),
		})
	}
	return fields
}
