package main

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"readback/internal/daemon/daemontest"
)

// fileName finds the comment by which a YAML block asks to be saved as a file.
var fileName = regexp.MustCompile(`\A# ([\w/-]+\.yaml)\n`)

// A guide is followed as its reader would: its files are saved, its gateway.yaml is simulated,
// and each "$ gateway" line of its console blocks must print what the page shows.
func TestTheGuidesWorkAsWritten(t *testing.T) {
	for path, text := range manual(t) {
		if filepath.Dir(path) != guidesDir && !strings.Contains(text, "```console") {
			continue
		}
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Chdir(t.TempDir())
			files, examples := readGuide(text)
			if files["gateway.yaml"] == "" || len(examples) == 0 {
				t.Fatal("a guide needs a block that begins with # gateway.yaml, and a console block")
			}
			for name, content := range files {
				saveGuideFile(t, name, content)
			}
			d := daemontest.Simulate(t, files["gateway.yaml"])
			t.Setenv("READBACK_CONFIG", "")
			t.Setenv("READBACK_URL", d.URL)
			t.Setenv("READBACK_TOKEN", d.Hub.OwnerToken)
			for _, example := range examples {
				example.try(t)
			}
		})
	}
}

func saveGuideFile(t *testing.T, name, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

// shownCommand is a command line of a guide, with the lines that stand under it.
type shownCommand struct{ line, output string }

func readGuide(text string) (files map[string]string, examples []shownCommand) {
	files = map[string]string{}
	for _, block := range fenced.FindAllStringSubmatch(text, -1) {
		if name := fileName.FindStringSubmatch(block[2]); name != nil {
			files[name[1]] = block[2]
		}
		if block[1] != "console" {
			continue
		}
		for _, part := range strings.Split("\n"+block[2], "\n$ ")[1:] {
			line, output, _ := strings.Cut(part, "\n")
			examples = append(examples, shownCommand{line, output})
		}
	}
	return files, examples
}

// patience bounds the wait for output that never comes.
const patience = 10 * time.Second

// onlyLooks are the commands that are tried again, since the house takes a moment to react to the one before.
var onlyLooks = []string{"status", "get"}

// leavesTheSimulation are the commands that would reach for the addresses in a guide's config.
var leavesTheSimulation = []string{"doctor", "discover", "eval", "homekit", "init", "serve", "setup", "stop-outputs"}

func (c shownCommand) try(t *testing.T) {
	t.Helper()
	var args []string
	for _, word := range regexp.MustCompile(`"[^"]*"|\S+`).FindAllString(c.line, -1) {
		args = append(args, strings.Trim(word, `"`))
	}
	if len(args) < 2 || args[0] != "gateway" || slices.Contains(leavesTheSimulation, args[1]) {
		t.Fatalf("%s: a console block is for what stays inside the simulation; put this in an sh block", c.line)
	}
	again := slices.Contains(onlyLooks, args[1])
	for deadline := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
		code, out := c.runOnce(t, args[1:])
		if c.fits(code, out) {
			t.Logf("$ %s\n%s", c.line, out)
			return
		}
		if !again || time.Now().After(deadline) {
			t.Errorf("$ %s\n%sexit code %d, but the guide shows:\n%s", c.line, out, code, c.output)
			return
		}
	}
}

func (c shownCommand) runOnce(t *testing.T, args []string) (code int, printed string) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	out := &screen{}
	if args[0] == "watch" { // it ends only by Ctrl-C
		defer time.AfterFunc(patience, interrupt).Stop()
		out.changed = func() {
			if c.fits(0, out.text) {
				interrupt()
			}
		}
	}
	code = run(ctx, args, strings.NewReader(""), out, out)
	return code, out.text
}

// screen keeps what a command prints.
type screen struct {
	text    string
	changed func()
}

func (s *screen) Write(data []byte) (int, error) {
	if s.text += string(data); s.changed != nil {
		s.changed()
	}
	return len(data), nil
}

// fits takes … for any text, and any run of spaces for any other. A command that is shown without output must succeed.
func (c shownCommand) fits(code int, printed string) bool {
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	if squeeze(c.output) == "" {
		return code == 0
	}
	pattern := regexp.MustCompile(` ?… ?`).ReplaceAllString(regexp.QuoteMeta(squeeze(c.output)), ".*")
	return regexp.MustCompile("^" + pattern + "$").MatchString(squeeze(printed))
}
