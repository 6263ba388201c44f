package route

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"runtime/debug"
	"time"

	"github.com/danielgtaylor/huma/v2"
	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// CallTimeout is how long an operation may run before its context is cancelled.
const CallTimeout = 2 * time.Minute

const (
	jsonType    = "application/json"
	problemType = "application/problem+json"
)

// serve is the one handler behind an operation's route and its tool.
func (r *Registry) serve(e *endpoint, w http.ResponseWriter, request *http.Request) {
	r.respond(w, e.Name, e.successStatus(), func() ([]byte, error) {
		s, err := e.input()
		if err != nil {
			return nil, err
		}
		args, err := e.readRequest(request, s)
		if err != nil {
			return nil, err
		}
		ctx, cancel := context.WithTimeout(request.Context(), CallTimeout)
		defer cancel()
		return e.run(ctx, args)
	})
}

// respond sends nothing until the whole body is made, so a failure on the way still gets its own status.
func (r *Registry) respond(w http.ResponseWriter, name string, status int, makeBody func() ([]byte, error)) {
	switch body, failure := r.guard(name, makeBody); {
	case failure != nil:
		WriteError(w, failure.Status, failure.Message)
	case status == http.StatusNoContent:
		w.WriteHeader(status)
	default:
		writeJSON(w, status, jsonType, body)
	}
}

// call takes JSON arguments through the operation's handler and returns the body, or the refusal as an [*Error].
func (r *Registry) call(ctx context.Context, e *endpoint, encoded []byte) ([]byte, error) {
	s, err := e.input()
	if err != nil {
		return nil, err
	}
	args, err := parseArguments(encoded)
	if err != nil {
		return nil, err
	}
	// A URL cannot tell 3 from "3", so types are checked before they are lost.
	if err := args.check(s); err != nil {
		return nil, err
	}
	request, err := e.newRequest(ctx, args)
	if err != nil {
		return nil, err
	}
	response := recorder{header: http.Header{}}
	r.serve(e, &response, request)
	if response.status < http.StatusBadRequest {
		return response.Bytes(), nil
	}
	var problem huma.ErrorModel
	if err := json.Unmarshal(response.Bytes(), &problem); err != nil {
		return nil, err
	}
	return nil, &Error{Status: response.status, Message: problem.Detail}
}

// guard runs a toolset's code and returns only what a caller may read of its failure. The rest goes to the log.
func (r *Registry) guard(name string, work func() ([]byte, error)) (body []byte, public *Error) {
	internal := func(cause any) *Error {
		r.log.Error("internal error", "operation", name, "cause", cause)
		return &Error{http.StatusInternalServerError, "internal error: the server's log has the cause"}
	}
	defer func() {
		if cause := recover(); cause != nil {
			public = internal(fmt.Sprintf("panic: %v\n%s", cause, debug.Stack()))
		}
	}()
	switch body, err := work(); {
	case err == nil:
		return body, nil
	case errors.As(err, &public):
		return nil, public
	case errors.Is(err, context.DeadlineExceeded):
		return nil, &Error{http.StatusGatewayTimeout, "the call took too long: ask for less"}
	case errors.Is(err, context.Canceled):
		return nil, &Error{http.StatusServiceUnavailable, "the call was cancelled"}
	default:
		return nil, internal(err)
	}
}

// WriteError answers with an RFC 9457 problem, as every route does.
func WriteError(w http.ResponseWriter, status int, message string) {
	body, _ := encode(huma.ErrorModel{Title: http.StatusText(status), Status: status, Detail: message}) // cannot fail
	writeJSON(w, status, problemType, body)
}

func writeJSON(w http.ResponseWriter, status int, mediaType string, body []byte) {
	w.Header().Set("Content-Type", mediaType)
	w.WriteHeader(status)
	_, _ = w.Write(body) // a client that has gone cannot be told
}

// encode is encoding/json, except that empty lists and maps are never null and that <, > and & stay as they are.
func encode(value any) ([]byte, error) {
	return jsonv2.Marshal(value, jsonv1.DefaultOptionsV1(),
		jsonv2.FormatNilSliceAsNull(false), jsonv2.FormatNilMapAsNull(false), jsontext.EscapeForHTML(false))
}

// recorder is the http.ResponseWriter of an in-process call.
type recorder struct {
	bytes.Buffer
	header http.Header
	status int
}

func (r *recorder) Header() http.Header    { return r.header }
func (r *recorder) WriteHeader(status int) { r.status = status }
