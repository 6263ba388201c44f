package route

import (
	"net/http"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
)

// REST serves the published routes, and their description at /openapi.json.
func (s *Surface) REST(info Info) http.Handler {
	mux := http.NewServeMux()
	adapter := humago.NewAdapter(mux, "")
	for _, e := range s.endpoints {
		adapter.Handle(&huma.Operation{Method: e.Method, Path: e.Path}, func(ctx huma.Context) {
			request, w := humago.Unwrap(ctx)
			if e.raw != nil {
				s.registry.serveRaw(e.raw, w, request)
			} else {
				s.registry.serve(e, w, request)
			}
		})
	}
	document := sync.OnceValues(func() ([]byte, error) { return s.openAPI(info) })
	mux.HandleFunc("GET /openapi.json", func(w http.ResponseWriter, _ *http.Request) {
		s.registry.respond(w, "openapi", http.StatusOK, document)
	})
	return mux
}

func (r *Registry) serveRaw(raw *Raw, w http.ResponseWriter, request *http.Request) {
	_, failure := r.guard(raw.Name, func() ([]byte, error) {
		http.MaxBytesHandler(raw.Handler, raw.MaxBodyBytes).ServeHTTP(w, request)
		return nil, nil
	})
	if failure != nil {
		WriteError(w, failure.Status, failure.Message)
	}
}
