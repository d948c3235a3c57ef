package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"readback/drivers"
	"readback/internal/daemon"
	"readback/internal/daemon/daemontest"
)

func TestNothingThatAReleaseOfferedIsLost(t *testing.T) {
	s := newReleaseSite(t)
	d, err := daemon.Start(daemon.Options{Config: s.cfg})
	s.must(err)
	defer d.Stop()
	offered := s.surface("../..", func(args ...string) string {
		var out bytes.Buffer
		run(t.Context(), args, nil, &out, &out)
		return out.String()
	})
	eachRelease(t, func(t *testing.T, dir string) {
		for line := range strings.Lines(s.read(filepath.Join(dir, "surface.txt"))) {
			if !offered[strings.TrimSpace(line)] {
				t.Errorf("lost: %s", line)
			}
		}
	})
}

// surface is a set of lines, each naming something that a program may rely on.
type surface map[string]bool

func (names surface) add(words ...string) { names[strings.Join(words, " ")] = true }

func (names surface) String() string {
	return strings.Join(slices.Sorted(maps.Keys(names)), "\n") + "\n"
}

// surface asks a running gateway and its command line from outside, so that it can ask a released binary too.
func (s releaseSite) surface(sourceDir string, cli func(args ...string) string) surface {
	names := surface{}
	names.addCommand(cli)
	var schema any
	s.must(json.Unmarshal([]byte(s.read(filepath.Join(sourceDir, "configs", "gateway.schema.json"))), &schema))
	names.addFields("config ", schema)
	s.addRoutes(names)
	s.addTools(names)
	s.addTopics(names)
	return names
}

var flagPattern = regexp.MustCompile(`(?m)^ +(?:(-\w), )?(--[\w-]+)`)

func (names surface) addCommand(cli func(args ...string) string, path ...string) {
	command := strings.Join(slices.Concat([]string{"gateway"}, path), " ")
	names.add("command", command)
	help := cli(append(path, "--help")...)
	for _, flag := range flagPattern.FindAllStringSubmatch(help, -1) {
		names.add("flag", command, strings.TrimSpace(flag[2]+" "+flag[1]))
	}
	_, listed, _ := strings.Cut(help, command+" [command]")
	for _, sub := range regexp.MustCompile(`(?m)^  ([a-z][\w-]*) +[A-Z]`).FindAllStringSubmatch(listed, -1) {
		if sub[1] != "help" && sub[1] != "gateway" {
			names.addCommand(cli, slices.Concat(path, sub[1:])...)
		}
	}
}

// addFields lists the fields and the choices of a JSON Schema, by their paths.
func (names surface) addFields(path string, schema any) {
	switch node := schema.(type) {
	case []any:
		for _, choice := range node {
			names.addFields(path, choice)
		}
	case map[string]any:
		fields, _ := node["properties"].(map[string]any)
		if driver, ok := fields["type"].(map[string]any); ok && driver["const"] != nil {
			path += fmt.Sprintf("(%v).", driver["const"])
		}
		for name, field := range fields {
			names.add(path + name)
			names.addFields(path+name+".", field)
		}
		choices, _ := node["enum"].([]any)
		for _, choice := range choices {
			names.add(strings.TrimSuffix(path, "."), "=", fmt.Sprint(choice))
		}
		definitions, _ := node["$defs"].(map[string]any)
		for name, definition := range definitions {
			names.addFields(path+"$"+name+".", definition)
		}
		for _, key := range []string{"items", "oneOf", "anyOf", "allOf", "additionalProperties", "schema", "application/json", "content"} {
			names.addFields(path, node[key])
		}
	}
}

func (s releaseSite) addRoutes(names surface) {
	doc := fetch[struct {
		Paths map[string]map[string]struct {
			OperationID string
			Parameters  []struct{ Name, In string }
			RequestBody any
		}
		Components struct{ Schemas map[string]any }
	}](s, s.owner(), "/openapi.json")
	for path, methods := range doc.Paths {
		for method, op := range methods {
			route := "route " + strings.ToUpper(method) + " " + path
			names.add(route, "is", op.OperationID)
			names.addFields(route+" body ", op.RequestBody)
			for _, parameter := range op.Parameters {
				names.add(route, parameter.In, parameter.Name)
			}
		}
	}
	for name, schema := range doc.Components.Schemas {
		names.add("schema", name)
		names.addFields("schema "+name+" ", schema)
	}
}

type bearer string

func (token bearer) RoundTrip(req *http.Request) (*http.Response, error) {
	req.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(req)
}

func (s releaseSite) addTools(names surface) {
	owner := s.owner()
	transport := &mcp.StreamableClientTransport{Endpoint: owner.URL + "/mcp", HTTPClient: &http.Client{Transport: bearer(owner.Token)}}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(s.t.Context(), transport, nil)
	s.must(err)
	for tool, err := range session.Tools(s.t.Context(), nil) {
		s.must(err)
		names.add("tool", tool.Name)
		names.addFields("tool "+tool.Name+" ", tool.InputSchema)
	}
	s.must(session.Close())
}

// addTopics makes each kind of request, and lists what is answered and published.
func (s releaseSite) addTopics(names surface) {
	listener := daemontest.Subscribe(s.t, s.broker, "#")
	listener.Await("readback/status", "online")
	listener.Next("readback/devices/lamp/state")
	var mu sync.Mutex
	heard := surface{}
	stop := listener.Subscribe("#", func(m drivers.Message) {
		ours := strings.HasPrefix(m.Topic, "readback/") || strings.HasPrefix(m.Topic, "homeassistant/")
		other := regexp.MustCompile(`/(plug|fan|blind|door|lawn|beds|tap|pump|feeder|leak)\b`).MatchString(m.Topic)
		if !ours || (other && !strings.HasSuffix(m.Topic, "/config")) {
			return
		}
		mu.Lock()
		defer mu.Unlock()
		heard.add("topic", m.Topic)
	})
	s.must(listener.Flush())
	for _, topic := range []string{"devices/lamp/set", "devices/lamp/get", "homeassistant/lamp/set", "ask", "routines/dusk/run"} {
		listener.Say("readback/"+topic, "not JSON")
		if answer := daemontest.Next[struct{ Topic string }](listener, "readback/replies"); answer.Topic != "readback/"+topic {
			s.t.Fatalf("%s got the answer of %s", topic, answer.Topic)
		}
	}
	listener.Say("readback/devices/lamp/set", `{"set": {"on": true}}`)
	listener.Next("readback/events/lamp")
	listener.Next("readback/writes/lamp")
	listener.Say("readback/estop", "now")
	listener.Next("readback/alerts")
	s.must(listener.Flush())
	stop()
	mu.Lock()
	defer mu.Unlock()
	maps.Copy(names, heard)
}
