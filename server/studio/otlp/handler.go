// Package otlp receives spans over OTLP/HTTP and turns them into observations,
// with their credentials masked.
package otlp

import (
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"runtime"
	"strings"

	"github.com/lorekeeper/lorekeeper/server/studio/trace"
)

// MaxBatchBytes bounds a batch both before and after it is decompressed. It is the limit that OTLP recommends.
const MaxBatchBytes = 20 << 20

// Handler answers OTLP export requests.
type Handler struct {
	save func([]trace.Source) error
	// decoding bounds how many batches are held in their decoded form, which is several times larger.
	decoding chan struct{}
}

// NewHandler returns a handler that acknowledges a batch once save has kept it.
// The text of save's error is sent to the exporter, which is told to try again.
func NewHandler(save func([]trace.Source) error) *Handler {
	return &Handler{save: save, decoding: make(chan struct{}, runtime.GOMAXPROCS(0)+1)}
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	var format encoding = jsonEncoding{}
	status, err := http.StatusUnsupportedMediaType, fmt.Errorf("the Content-Type must be %s or %s", ProtobufType, JSONType)
	switch mediaType, _, _ := mime.ParseMediaType(request.Header.Get("Content-Type")); mediaType {
	case ProtobufType:
		format = protobufEncoding{}
		fallthrough
	case JSONType:
		status, err = h.export(request, format)
	}
	body := format.success()
	if err != nil {
		body = format.failure(strings.ToValidUTF8(err.Error(), "?"))
	}
	w.Header().Set("Content-Type", format.mediaType())
	w.WriteHeader(status)
	_, _ = w.Write(body) // an exporter that has gone sends its batch again
}

func (h *Handler) export(request *http.Request, format encoding) (status int, err error) {
	body, status, err := readBody(request)
	if err != nil {
		return status, err
	}
	select {
	case h.decoding <- struct{}{}:
		defer func() { <-h.decoding }()
	case <-request.Context().Done():
		return http.StatusServiceUnavailable, request.Context().Err()
	}
	batch, err := format.decode(body)
	if err != nil {
		return http.StatusBadRequest, fmt.Errorf("the body is not an OTLP trace export in %s: %w", format.mediaType(), err)
	}
	sources, err := readSources(batch)
	if err != nil {
		return http.StatusBadRequest, err
	}
	if err := h.save(sources); err != nil {
		return http.StatusServiceUnavailable, err
	}
	return http.StatusOK, nil
}

func readBody(request *http.Request) (body []byte, status int, err error) {
	reader := request.Body
	switch strings.ToLower(request.Header.Get("Content-Encoding")) {
	case "", "identity":
	case "gzip":
		reader, err = gzip.NewReader(reader)
	default:
		return nil, http.StatusUnsupportedMediaType, errors.New("the Content-Encoding must be gzip or none")
	}
	if err == nil {
		body, err = io.ReadAll(http.MaxBytesReader(nil, reader, MaxBatchBytes))
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, http.StatusRequestEntityTooLarge, fmt.Errorf("the batch is over %d MiB: send fewer spans at a time", MaxBatchBytes>>20)
	}
	if err != nil {
		return nil, http.StatusBadRequest, fmt.Errorf("cannot read the body: %w", err)
	}
	return body, http.StatusOK, nil
}
