package route

import (
	"cmp"
	"context"
	"net/http"
	"reflect"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"
)

// Operation describes one REST route and the MCP tool that calls it.
type Operation struct {
	// Name is the tool's name and the route's operationId. It starts with the toolset's prefix.
	Name string
	// Title is a few words for people; Description tells a model what the tool does and when to use it.
	Title, Description string
	// Method is an HTTP method. A GET must change nothing: its tool is marked read-only.
	Method string
	// Path is the whole path, such as /api/v1/traces/{trace_id}.
	Path string
	// Status is the status of a success, 200 unless set. With 204 no body is sent, and the operation must be RESTOnly.
	Status int
	// RESTOnly publishes no tool.
	RESTOnly bool
	// Destructive says that a call may destroy something, Idempotent that repeating it changes nothing more.
	// A GET needs neither.
	Destructive, Idempotent bool
	// OpenWorld says that a call reaches something outside this server.
	OpenWorld bool
}

// Add registers an operation. I and O are structs; the package comment gives their rules.
func Add[I, O any](r *Registry, op Operation, handler func(context.Context, I) (O, error)) {
	r.add(&endpoint{
		Operation: op,
		input: sync.OnceValues(func() (*huma.Schema, error) {
			return inputSchema(op, reflect.TypeFor[I]())
		}),
		output: reflect.TypeFor[O](),
		run: func(ctx context.Context, args arguments) ([]byte, error) {
			var input I
			if err := args.into(&input); err != nil {
				return nil, err
			}
			output, err := handler(ctx, input)
			if err != nil {
				return nil, err
			}
			return encode(output)
		},
	})
}

// Raw is a REST-only route that speaks a protocol of its own, such as OTLP.
type Raw struct {
	Name, Title, Description, Method, Path string
	// MediaTypes lists what the handler accepts, for the OpenAPI document.
	MediaTypes []string
	// MaxBodyBytes bounds the request's body as sent: reading past it gives an *http.MaxBytesError.
	MaxBodyBytes int64
	Handler      http.Handler
}

// AddRaw registers a raw route. Like an operation, it is published only if its name has a published prefix.
func (r *Registry) AddRaw(raw Raw) {
	op := Operation{
		Name: raw.Name, Title: raw.Title, Description: raw.Description, Method: raw.Method, Path: raw.Path, RESTOnly: true,
	}
	r.add(&endpoint{Operation: op, raw: &raw})
}

// endpoint is an operation with its types erased. Its schemas are built only when it is published or called.
type endpoint struct {
	Operation
	input  func() (*huma.Schema, error)
	output reflect.Type
	run    func(context.Context, arguments) ([]byte, error)
	raw    *Raw
}

func (op Operation) readOnly() bool { return op.Method == http.MethodGet }

func (op Operation) successStatus() int { return cmp.Or(op.Status, http.StatusOK) }

func (op Operation) inPath(argument string) bool {
	return strings.Contains(op.Path, "{"+argument+"}")
}

func (op Operation) pathArguments() []string {
	var names []string
	for segment := range strings.SplitSeq(op.Path, "/") {
		if name, ok := strings.CutPrefix(segment, "{"); ok {
			names = append(names, strings.TrimSuffix(name, "}"))
		}
	}
	return names
}
