package schema

import (
	"fmt"
	"net/url"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/lorekeeper/lorekeeper/audit/jsontree"
)

// location is the made-up address under which a document is compiled.
const location = "https://schema.invalid/schema.json"

// validation is a document's compiler, made when the first value is checked.
type validation struct {
	mu         sync.Mutex
	compiler   *jsonschema.Compiler
	err        error
	references bool
	compiled   map[string]*jsonschema.Schema // by pointer
}

// Validate returns the ways in which a value breaks the schema. An error means that nothing is known:
// the schema is broken, or it or the value is past a limit, in which case the error is a *LimitError.
func (d *Document) Validate(value *jsontree.Value) ([]Mismatch, error) {
	return d.ValidateAt("", value)
}

// ValidateAt is Validate against the subschema at a pointer.
func (d *Document) ValidateAt(pointer string, value *jsontree.Value) ([]Mismatch, error) {
	node := d.Root.At(pointer)
	if plainlyFits(node, value) {
		return nil, nil
	}
	if pointer != "" && !strings.Contains(node.Text(), `"$`) {
		// A part without references is far cheaper to compile alone.
		return New(node.With("$schema", d.Root.Get("$schema"))).Validate(value)
	}
	compiled, err := d.compile(pointer)
	if err != nil {
		return nil, err
	}
	if err := checkLimits(value, jsontree.MaxDepth, "nesting"); err != nil {
		return nil, err
	}
	if d.validation.references {
		if err := d.checkExpansion(node, value); err != nil {
			return nil, err
		}
	}
	return mismatchesOf(compiled.Validate(value.Any())), nil
}

func (d *Document) compile(pointer string) (*jsonschema.Schema, error) {
	v := &d.validation
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.compiled == nil {
		v.compiled = map[string]*jsonschema.Schema{}
		v.err = d.prepareCompiler()
	}
	if v.compiled[pointer] == nil && v.err == nil {
		v.compiled[pointer], v.err = v.compiler.Compile(location + "#" + (&url.URL{Fragment: pointer}).EscapedFragment())
	}
	return v.compiled[pointer], v.err
}

func (d *Document) prepareCompiler() error {
	if err := d.CheckLimits(); err != nil {
		return err
	}
	v, count := &d.validation, 0
	v.compiler = newCompiler(d.Dialect())
	d.Walk(func(_ jsontree.Path, node *jsontree.Value) {
		count++
		v.references = v.references || node.Get("$ref") != nil || node.Get("$dynamicRef") != nil || node.Get("$recursiveRef") != nil
		if format := node.Get("format").Str(); format != "" {
			// A format is an annotation, though older drafts let validators assert it.
			v.compiler.RegisterFormat(&jsonschema.Format{Name: format, Validate: func(any) error { return nil }})
		}
	})
	if count > MaxSubschemas {
		return &LimitError{fmt.Sprintf("%d subschemas", MaxSubschemas)}
	}
	root := d.Root
	if root.Get("$schema") != nil {
		root = root.With("$schema", nil) // the compiler has the dialect, and must not look for an unknown one
	}
	return v.compiler.AddResource(location, root.Any())
}
