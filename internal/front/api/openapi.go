package api

import (
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
)

// OpenAPI is a description in OpenAPI 3.1.
type OpenAPI struct {
	Version    string                          `json:"openapi"`
	Info       info                            `json:"info"`
	Paths      map[string]map[string]operation `json:"paths"`
	Components components                      `json:"components"`
}

type info struct {
	Title   string `json:"title"`
	Version string `json:"version"`
}

type components struct {
	Schemas         map[string]*jsonschema.Schema `json:"schemas"`
	SecuritySchemes map[string]securityScheme     `json:"securitySchemes"`
}

type securityScheme struct {
	Type   string `json:"type"`
	Scheme string `json:"scheme"`
}

type operation struct {
	ID         string                `json:"operationId"`
	Summary    string                `json:"summary,omitempty"`
	Security   []map[string][]string `json:"security"`
	Parameters []Parameter           `json:"parameters,omitempty"`
	Body       *payload              `json:"requestBody,omitempty"`
	Responses  map[string]payload    `json:"responses"`
}

// Parameter is one that a route takes in its path, query or headers.
type Parameter struct {
	Name        string             `json:"name"`
	In          string             `json:"in"`
	Description string             `json:"description,omitempty"`
	Required    bool               `json:"required,omitempty"`
	Schema      *jsonschema.Schema `json:"schema"`
}

// payload is a request's body or a response.
type payload struct {
	Description string           `json:"description,omitempty"`
	Required    bool             `json:"required,omitempty"`
	Content     map[string]media `json:"content"`
}

type media struct {
	Schema *jsonschema.Schema `json:"schema,omitempty"`
}

const jsonType = "application/json"

func asJSON(description string, schema *jsonschema.Schema) payload {
	return payload{Description: description, Content: map[string]media{jsonType: {schema}}}
}

// openAPIRoute makes the description at the first request, when every route has been added.
func (s *Server) openAPIRoute() {
	describe := sync.OnceValue(s.describe)
	s.Page("GET /openapi.json", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { WriteJSON(w, http.StatusOK, describe()) }))
}

// describe covers every route under /v1, and the others that have a summary.
func (s *Server) describe() OpenAPI {
	doc := OpenAPI{
		Version: "3.1.0", Info: info{"Readback", "1"}, Paths: map[string]map[string]operation{},
		Components: components{map[string]*jsonschema.Schema{}, map[string]securityScheme{"token": {"http", "bearer"}}},
	}
	for _, route := range s.routes {
		method, path, _ := strings.Cut(strings.ReplaceAll(route.Pattern, "...}", "}"), " ")
		if route.Summary == "" && !strings.HasPrefix(path, "/v1/") {
			continue
		}
		if doc.Paths[path] == nil {
			doc.Paths[path] = map[string]operation{}
		}
		doc.Paths[path][strings.ToLower(method)] = route.describe(method, path, doc.Components.Schemas)
	}
	return doc
}

func (spec Spec) describe(method, path string, named map[string]*jsonschema.Schema) operation {
	words := strings.FieldsFunc(strings.TrimPrefix(path, "/v1"), func(r rune) bool { return strings.ContainsRune("/{}.", r) })
	op := operation{
		ID: strings.ToLower(method) + "_" + strings.Join(words, "_"), Summary: spec.Summary, Security: []map[string][]string{},
		Responses: spec.responses(schemas{named: named}),
	}
	if spec.Access != Anyone {
		op.Security = append(op.Security, map[string][]string{"token": {}})
	}
	for _, match := range regexp.MustCompile(`\{(\w+)\}`).FindAllStringSubmatch(path, -1) {
		op.Parameters = append(op.Parameters, Parameter{Name: match[1], In: "path", Required: true, Schema: &jsonschema.Schema{Type: "string"}})
	}
	op.Parameters = slices.Concat(op.Parameters, spec.Parameters)
	if spec.Body != nil {
		schema := schemas{named: named, input: true}.of(spec.Body)
		schema.Required = spec.Needs
		op.Body = new(asJSON("", schema))
		op.Body.Required = !spec.BodyOptional
	}
	return op
}

func (spec Spec) responses(types schemas) map[string]payload {
	failure := types.of(reflect.TypeFor[Failure]())
	success := payload{Description: "The answer.", Content: map[string]media{}}
	if spec.Answer != nil {
		success.Content[jsonType] = media{types.of(spec.Answer)}
	}
	for _, mediaType := range spec.Sends {
		success.Content[mediaType] = media{}
	}
	responses := map[string]payload{"200": success, "default": asJSON("The request was not taken.", failure)}
	for status, meaning := range spec.Statuses {
		schema := types.of(spec.Answer)
		if status == http.StatusForbidden || status == http.StatusTooManyRequests {
			schema = &jsonschema.Schema{AnyOf: []*jsonschema.Schema{schema, failure}} // a token can be refused as well
		}
		responses[strconv.Itoa(status)] = asJSON(meaning, schema)
	}
	return responses
}
