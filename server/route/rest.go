package route

import (
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
)

// REST serves the published routes, and their description at /openapi.json.
func (s *Surface) REST(name, version string) http.Handler {
	mux := http.NewServeMux()
	schemas := newInliner("#/components/schemas/")
	api := humago.New(mux, huma.Config{OpenAPI: &huma.OpenAPI{
		OpenAPI:    "3.1.0",
		Info:       &huma.Info{Title: name, Version: version},
		Components: &huma.Components{Schemas: schemas.Registry},
	}})
	for _, e := range s.endpoints {
		api.Adapter().Handle(&huma.Operation{Method: e.Method, Path: e.Path}, func(ctx huma.Context) {
			request, w := humago.Unwrap(ctx)
			if e.raw != nil {
				s.registry.serveRaw(e.raw, w, request)
			} else {
				s.registry.serve(e, w, request)
			}
		})
	}
	return mux
}

func (r *Registry) serveRaw(raw *Raw, w http.ResponseWriter, request *http.Request) {
	err := r.guard(raw.Name, func() error {
		http.MaxBytesHandler(raw.Handler, raw.MaxBodyBytes).ServeHTTP(w, request)
		return nil
	})
	if err != nil {
		WriteError(w, err.Status, err.Message)
	}
}
