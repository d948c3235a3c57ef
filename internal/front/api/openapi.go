package api

import (
	"cmp"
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
	Parameters []parameter           `json:"parameters,omitempty"`
	Body       *payload              `json:"requestBody,omitempty"`
	Responses  map[string]payload    `json:"responses"`
}

type parameter struct {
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

// describe covers every route under /v1, and the others that routeNotes has.
func (s *Server) describe() OpenAPI {
	doc := OpenAPI{
		Version: "3.1.0", Info: info{"Readback", "1"}, Paths: map[string]map[string]operation{},
		Components: components{map[string]*jsonschema.Schema{}, map[string]securityScheme{"token": {"http", "bearer"}}},
	}
	notes := routeNotes()
	for _, pattern := range s.patterns {
		method, path, _ := strings.Cut(strings.ReplaceAll(pattern, "...}", "}"), " ")
		note, noted := notes[pattern]
		if !noted && !strings.HasPrefix(path, "/v1/") {
			continue
		}
		if doc.Paths[path] == nil {
			doc.Paths[path] = map[string]operation{}
		}
		note.answer = cmp.Or(s.answers[pattern], note.answer)
		doc.Paths[path][strings.ToLower(method)] = note.describe(method, path, doc.Components.Schemas)
	}
	return doc
}

func (n routeNote) describe(method, path string, named map[string]*jsonschema.Schema) operation {
	words := strings.FieldsFunc(strings.TrimPrefix(path, "/v1"), func(r rune) bool { return strings.ContainsRune("/{}.", r) })
	op := operation{
		ID: strings.ToLower(method) + "_" + strings.Join(words, "_"), Summary: n.summary, Security: []map[string][]string{},
		Responses: n.responses(schemas{named: named}),
	}
	if !n.public {
		op.Security = append(op.Security, map[string][]string{"token": {}})
	}
	for _, match := range regexp.MustCompile(`\{(\w+)\}`).FindAllStringSubmatch(path, -1) {
		op.Parameters = append(op.Parameters, parameter{Name: match[1], In: "path", Required: true, Schema: &jsonschema.Schema{Type: "string"}})
	}
	op.Parameters = slices.Concat(op.Parameters, n.parameters)
	if n.body != nil {
		schema := schemas{named: named, input: true}.of(n.body)
		schema.Required = n.needs
		op.Body = new(asJSON("", schema))
		op.Body.Required = !n.bodyOptional
	}
	return op
}

func (n routeNote) responses(types schemas) map[string]payload {
	failure := types.of(reflect.TypeFor[Failure]())
	success := payload{Description: "The answer.", Content: map[string]media{}}
	if n.answer != nil {
		success.Content[jsonType] = media{types.of(n.answer)}
	}
	for _, mediaType := range n.sends {
		success.Content[mediaType] = media{}
	}
	responses := map[string]payload{"200": success, "default": asJSON("The request was not taken.", failure)}
	for status, meaning := range n.statuses {
		schema := types.of(n.answer)
		if status == http.StatusForbidden || status == http.StatusTooManyRequests {
			schema = &jsonschema.Schema{AnyOf: []*jsonschema.Schema{schema, failure}} // a token can be refused as well
		}
		responses[strconv.Itoa(status)] = asJSON(meaning, schema)
	}
	return responses
}
