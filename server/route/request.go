package route

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/danielgtaylor/huma/v2"
)

// maxBodyBytes bounds the JSON body of a request.
const maxBodyBytes = 1 << 20

// newRequest puts checked arguments where the route expects them; readRequest takes them out again.
func (op Operation) newRequest(ctx context.Context, args arguments) (*http.Request, error) {
	request := (&http.Request{Method: op.Method, URL: &url.URL{Path: op.Path}, Body: http.NoBody}).WithContext(ctx)
	rest := arguments{}
	for name, value := range args {
		if op.inPath(name) {
			// Set as a value, never spliced into the path, so it cannot lead to another route.
			request.SetPathValue(name, fmt.Sprint(value))
		} else {
			rest[name] = value
		}
	}
	if op.readOnly() {
		request.URL.RawQuery = queryOf(rest).Encode()
		return request, nil
	}
	body, err := encode(rest)
	request.Body = io.NopCloser(bytes.NewReader(body))
	return request, err
}

func queryOf(args arguments) url.Values {
	query := url.Values{}
	for name, value := range args {
		items, isList := value.([]any)
		if !isList {
			items = []any{value}
		}
		for _, item := range items {
			query.Add(name, fmt.Sprint(item))
		}
	}
	return query
}

func (op Operation) readRequest(request *http.Request, s *huma.Schema) (arguments, error) {
	read := readBody
	if op.readOnly() {
		read = readQuery
	}
	args, err := read(request, s)
	if err != nil {
		return nil, err
	}
	for _, name := range op.pathArguments() {
		if _, twice := args[name]; twice {
			return nil, Invalid("%s belongs in the path only", name)
		}
		text := request.PathValue(name)
		if text == "." || text == ".." || text == "/" { // no URL can carry these as a segment
			return nil, Invalid("%s: %q is not allowed", name, text)
		}
		args[name] = fromText(text, s.Properties[name])
	}
	return args, args.check(s)
}

func readQuery(request *http.Request, s *huma.Schema) (arguments, error) {
	query, err := url.ParseQuery(request.URL.RawQuery)
	if err != nil {
		return nil, Errorf(http.StatusBadRequest, "the query string is malformed: %.200v", err)
	}
	args := arguments{}
	for name, texts := range query {
		switch property := s.Properties[name]; {
		case property == nil:
			args[name] = texts[0] // for check to refuse
		case property.Type == huma.TypeArray:
			items := make([]any, len(texts))
			for i, text := range texts {
				items[i] = fromText(text, property.Items)
			}
			args[name] = items
		case len(texts) > 1:
			return nil, Invalid("%s is given more than once", name)
		default:
			args[name] = fromText(texts[0], property)
		}
	}
	return args, nil
}

func readBody(request *http.Request, _ *huma.Schema) (arguments, error) {
	if request.URL.RawQuery != "" {
		return nil, Invalid("this route takes its arguments in a JSON body, not in the query string")
	}
	body, err := io.ReadAll(http.MaxBytesReader(nil, request.Body, maxBodyBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, Errorf(http.StatusRequestEntityTooLarge, "the body is larger than %d bytes", maxBodyBytes)
	}
	if err != nil {
		return nil, Errorf(http.StatusBadRequest, "the body did not arrive whole")
	}
	return parseArguments(body)
}

// fromText reads a value from a URL as the type that its schema wants. What does not parse stays text, to be refused.
func fromText(text string, s *huma.Schema) any {
	switch {
	case s.Type == huma.TypeString:
		return strings.ToValidUTF8(text, "\uFFFD")
	case text == "true" || text == "false":
		return text == "true"
	case text != "" && strings.Trim(text, "0123456789.eE+-") == "" && json.Valid([]byte(text)):
		return json.Number(text)
	default:
		return text
	}
}
