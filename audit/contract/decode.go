package contract

import (
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/lorekeeper/lorekeeper/audit/jsontree"
	"github.com/lorekeeper/lorekeeper/audit/yamltree"
)

// extensionPrefix starts the top-level keys that are skipped, which give anchors a place to live.
const extensionPrefix = "x-"

// decoder fills the contract's types from a document, and notes every problem on the way.
type decoder struct {
	problems problems
	fields   map[reflect.Type][]field
	paths    map[string]Path
	// saved holds the names that the steps decoded so far save.
	saved map[string]bool
	// unsaved are the uses of other names, which only a later step can make good.
	unsaved []use
}

func newDecoder() *decoder {
	return &decoder{fields: map[reflect.Type][]field{}, paths: map[string]Path{}, saved: map[string]bool{}}
}

func (d *decoder) contract(root *yamltree.Node, into *Contract) {
	d.checkWritten(root)
	root.Kids = slices.DeleteFunc(root.Kids, func(kid yamltree.Node) bool {
		return strings.HasPrefix(kid.Key, extensionPrefix) || kid.Key == "$schema"
	})
	d.value(root, reflect.ValueOf(into).Elem(), &field{key: "the contract"})
	d.checkUses()
}

// value decodes a node that is, or is an element of, the given field.
func (d *decoder) value(node *yamltree.Node, into reflect.Value, f *field) {
	switch target := into.Addr().Interface().(type) {
	case **jsontree.Value:
		*target = d.json(node, f)
	case *[]Expectation:
		*target = d.expectations(node, f)
	case *Path:
		if text, ok := d.text(node, f); ok {
			*target = d.path(node.Line, text)
		}
	case *Route:
		*target = parseText(d, node, f, parseRoute)
	case *time.Time:
		*target = parseText(d, node, f, parseDate)
	case *bool:
		*target = parseText(d, node, f, parseBool)
	case *int:
		*target = Version // the one integer, which checkVersion has read
	default:
		d.byKind(node, into, f)
	}
}

func (d *decoder) byKind(node *yamltree.Node, into reflect.Value, f *field) {
	switch into.Kind() {
	case reflect.String:
		text, _ := d.text(node, f)
		into.SetString(text)
	case reflect.Slice:
		d.list(node, into, f)
	case reflect.Map:
		d.mapping(node, into, f)
	case reflect.Struct:
		d.structure(node, into, f)
	}
}

// holds reports whether a node is a container of the wanted kind. A key with nothing under it,
// as is left when its lines are commented out, is not one and is no problem.
func (d *decoder) holds(node *yamltree.Node, want jsontree.Kind, f *field) bool {
	if node.Kind != want && node.Kind != jsontree.Null {
		d.problems.add(node.Line, "%s takes %s, not %s", f.key, describe(want), describe(node.Kind))
	}
	return node.Kind == want
}

func describe(kind jsontree.Kind) string {
	switch kind {
	case jsontree.Object:
		return "a mapping (key: value)"
	case jsontree.Array:
		return "a list ([a, b])"
	}
	return "a single value"
}

func (d *decoder) list(node *yamltree.Node, into reflect.Value, f *field) {
	if !d.holds(node, jsontree.Array, f) {
		return
	}
	into.Set(reflect.MakeSlice(into.Type(), len(node.Kids), len(node.Kids)))
	item := *f
	item.key = "each item of " + f.key
	for i := range node.Kids {
		if kid := &node.Kids[i]; kid.Kind == jsontree.Null {
			d.problems.add(kid.Line, "an item of %s is empty", f.key)
		} else {
			d.value(kid, into.Index(i), &item)
		}
	}
}

func (d *decoder) mapping(node *yamltree.Node, into reflect.Value, f *field) {
	if !d.holds(node, jsontree.Object, f) {
		return
	}
	into.Set(reflect.MakeMapWithSize(into.Type(), len(node.Kids)))
	entry := *f
	for i := range node.Kids {
		kid, value := &node.Kids[i], reflect.New(into.Type().Elem()).Elem()
		if kid.Key == "" {
			d.problems.add(kid.Line, "a name in %s is empty", f.key)
		}
		entry.key = quoteName(kid.Key) + " in " + f.key
		d.value(kid, value, &entry)
		into.SetMapIndex(reflect.ValueOf(kid.Key), value)
	}
}

func (d *decoder) structure(node *yamltree.Node, into reflect.Value, f *field) {
	if !d.holds(node, jsontree.Object, f) && node.Kind != jsontree.Null {
		return
	}
	fields, known := d.fields[into.Type()]
	if !known {
		fields = fieldsOf(into.Type())
		d.fields[into.Type()] = fields
	}
	problemsBefore, usesBefore := len(d.problems), len(d.unsaved)
	for i := range node.Kids {
		kid := &node.Kids[i]
		if at := slices.IndexFunc(fields, func(f field) bool { return f.key == kid.Key }); at >= 0 {
			d.value(kid, into.Field(fields[at].index), &fields[at])
		} else {
			d.unknownKey(kid, fields)
		}
	}
	// What follows would only repeat a problem in other words: a misspelt key is also a missing one.
	sound := len(d.problems) == problemsBefore
	for i := range fields {
		if sound && fields[i].required && node.Get(fields[i].key) == nil {
			d.problems.add(node.Line, "%s needs the key %q", f.key, fields[i].key)
		}
	}
	if step, ok := into.Addr().Interface().(*Step); ok {
		d.noteSaves(node, step, usesBefore)
	}
	if whole, ok := into.Addr().Interface().(finisher); ok && sound {
		if err := whole.finish(node); err != nil {
			d.problems.add(node.Line, "%v", err)
		}
	}
}

func (d *decoder) unknownKey(node *yamltree.Node, fields []field) {
	keys := make([]string, len(fields))
	for i := range fields {
		keys[i] = fields[i].key
	}
	d.problems.add(node.Line, "unknown key %s; did you mean %q? (known here: %s)",
		quoteName(node.Key), nearest(node.Key, keys), strings.Join(keys, ", "))
}

// text takes any scalar as it was typed, so that 8080, true and 1.10 need no quotes.
func (d *decoder) text(node *yamltree.Node, f *field) (string, bool) {
	switch {
	case node.Kind >= jsontree.Array:
		d.problems.add(node.Line, "%s takes a single value, not %s", f.key, describe(node.Kind))
	case node.Kind == jsontree.Null && f.blank:
		d.problems.add(node.Line, `%s has no value; write "" for an empty one`, f.key)
	case node.Kind == jsontree.Null, !f.blank && strings.TrimSpace(node.Text) == "":
		d.problems.add(node.Line, "%s has no value", f.key)
	case len(f.enum) > 0 && !slices.Contains(f.enum, node.Text):
		d.problems.add(node.Line, "%s must be one of %s, not %s", f.key, strings.Join(f.enum, ", "), quoteName(node.Text))
	default:
		d.noteUses(node, f)
		return node.Text, true
	}
	return "", false
}

func parseText[T any](d *decoder, node *yamltree.Node, f *field, parse func(string) (T, error)) (parsed T) {
	if text, ok := d.text(node, f); ok {
		var err error
		if parsed, err = parse(text); err != nil {
			d.problems.add(node.Line, "%s %v", f.key, err)
		}
	}
	return parsed
}

func (d *decoder) json(node *yamltree.Node, f *field) *jsontree.Value {
	if f.object && !d.holds(node, jsontree.Object, f) {
		return nil
	}
	d.noteUses(node, f)
	return node.Value()
}

func (d *decoder) expectations(node *yamltree.Node, f *field) []Expectation {
	if !d.holds(node, jsontree.Object, f) {
		return nil
	}
	expectations := make([]Expectation, len(node.Kids))
	for i := range node.Kids {
		kid := &node.Kids[i]
		expectations[i] = Expectation{d.path(kid.Line, kid.Key), d.json(kid, f)}
	}
	return expectations
}

// path parses each JSONPath once, however many cases repeat it.
func (d *decoder) path(line int, text string) Path {
	path, known := d.paths[text]
	if !known {
		var err error
		if path, err = ParsePath(text); err != nil {
			d.problems.add(line, "%v", err)
			return Path{}
		}
		d.paths[text] = path
	}
	return path
}
