package route

import (
	"maps"
	"net/http"
	"slices"
	"strconv"

	"github.com/danielgtaylor/huma/v2"
)

const componentsPrefix = "#/components/schemas/"

func (s *Surface) openAPI(info Info) ([]byte, error) {
	schemas := newInliner(componentsPrefix)
	schemas.Map()["Problem"] = problemSchema()
	document := &huma.OpenAPI{
		OpenAPI:    "3.1.0",
		Info:       &huma.Info{Title: info.Name, Version: info.Version},
		Components: &huma.Components{Schemas: schemas.Registry},
	}
	if info.NeedsToken {
		document.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}
		document.Security = []map[string][]string{{"token": {}}}
	}
	for _, e := range s.endpoints {
		op := &huma.Operation{
			OperationID: e.Name, Summary: e.Title, Description: e.Description, Method: e.Method, Path: e.Path,
		}
		if e.raw != nil {
			describeRaw(op, e.raw)
		} else {
			input, err := e.input()
			if err != nil {
				return nil, err
			}
			describeInput(op, e.Operation, input)
			describeOutput(op, e.successStatus(), schemas.body(e.output))
		}
		document.AddOperation(op)
	}
	return document.MarshalJSON()
}

func describeInput(op *huma.Operation, from Operation, input *huma.Schema) {
	body := &huma.Schema{Type: huma.TypeObject, Properties: map[string]*huma.Schema{}, AdditionalProperties: false}
	for _, name := range slices.Sorted(maps.Keys(input.Properties)) {
		property, required := input.Properties[name], slices.Contains(input.Required, name)
		parameter := &huma.Param{Name: name, Description: property.Description, Required: required, Schema: property}
		switch {
		case from.inPath(name):
			parameter.In = "path"
		case from.readOnly():
			parameter.In, parameter.Explode = "query", new(true)
		default:
			body.Properties[name] = property
			if required {
				body.Required = append(body.Required, name)
			}
			continue
		}
		op.Parameters = append(op.Parameters, parameter)
	}
	if len(body.Properties) > 0 {
		op.RequestBody = &huma.RequestBody{Required: len(body.Required) > 0, Content: content(body, jsonType)}
	}
}

func describeOutput(op *huma.Operation, status int, output *huma.Schema) {
	success := &huma.Response{Description: http.StatusText(status)}
	if status != http.StatusNoContent {
		success.Content = content(output, jsonType)
	}
	problem := &huma.Schema{Ref: componentsPrefix + "Problem"}
	op.Responses = map[string]*huma.Response{
		strconv.Itoa(status): success,
		"default":            {Description: "A refusal or a failure", Content: content(problem, problemType)},
	}
}

func describeRaw(op *huma.Operation, raw *Raw) {
	if len(raw.MediaTypes) > 0 {
		op.RequestBody = &huma.RequestBody{Required: true, Content: content(nil, raw.MediaTypes...)}
	}
	op.Responses = map[string]*huma.Response{"default": {Description: "As the route's protocol specifies"}}
}

func content(s *huma.Schema, mediaTypes ...string) map[string]*huma.MediaType {
	byType := map[string]*huma.MediaType{}
	for _, mediaType := range mediaTypes {
		byType[mediaType] = &huma.MediaType{Schema: s}
	}
	return byType
}

// problemSchema describes what [WriteError] sends.
func problemSchema() *huma.Schema {
	return &huma.Schema{
		Type:     huma.TypeObject,
		Required: []string{"title", "status", "detail"},
		Properties: map[string]*huma.Schema{
			"title":  {Type: huma.TypeString},
			"status": {Type: huma.TypeInteger},
			"detail": {Type: huma.TypeString, Description: "What was wrong, and what to do instead."},
		},
	}
}
