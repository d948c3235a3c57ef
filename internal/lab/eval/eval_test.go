package eval

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"readback/agent"
)

const twoLamps = `{"h": [
	{"id": "a", "name": "Attic light", "kind": "light", "state": {"on": true, "brightness": 40}},
	{"id": "b", "name": "Porch light", "kind": "light", "state": {"on": true}}]}`

func folder(t *testing.T, homes string, cases ...string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range map[string]string{homesFile: homes, casesFile: strings.Join(cases, "\n")} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func run(t *testing.T, dir string) Report {
	t.Helper()
	cases, err := Load(dir)
	if err != nil {
		t.Fatal(err)
	}
	report, err := Run(t.Context(), cases, Options{Engine: agent.Grammar})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func TestTheExampleFolderIsAllRight(t *testing.T) {
	if report := run(t, "../../../configs/eval"); report.Total.Right != report.Total.Cases || len(report.Misses) > 0 {
		t.Errorf("%+v", report.Misses)
	}
}

func TestVerdicts(t *testing.T) {
	trials := []struct {
		fields string
		want   Verdict
	}{
		{`"text": "attic light off", "type": "command", "expect": {"a": {"on": false}}`, Right},
		{`"text": "undo", "type": "refuse"`, Right}, // one case cannot reach into another
		{`"text": "dim the attic light", "type": "command", "expect": {"a": {"brightness": 20}}`, Right},
		{`"text": "dim the attic light", "setup": {"a": {"brightness": 90}}, "type": "command", "expect": {"a": {"brightness": 70}}`, Right},
		{`"text": "dim the attic light", "type": "command", "expect": {"a": {"brightness": 20}}`, Right},
		{`"text": "attic light off", "type": "command", "expect": {"b": {"on": false}}`, WrongAction},
		{`"text": "attic light to 10%", "type": "command", "expect": {"a": {"brightness": 90}}`, WrongAction},
		{`"text": "attic light on", "type": "refuse"`, WrongAction}, // though it was on already
		{`"text": "attic light off", "type": "query", "about": ["a"]`, WrongAction},
		{`"text": "dim the attic light", "type": "command", "expect": {"a": {"brightness": "<"}}`, Right},
		{`"text": "dim the attic light", "type": "command", "expect": {"a": {"brightness": ">"}}`, WrongAction},
		{`"text": "attic light off", "type": "command", "expect": {"a": {"brightness": "<"}}`, WrongAction},
		{`"text": "attic light off", "type": "command", "expect": {"a": {"on": false}, "b": {"on": false}}`, Missed},
		{`"text": "gibberish", "type": "command", "expect": {"a": {"on": true}}`, Missed},
		{`"text": "is the attic light on", "type": "query", "about": ["a"]`, Right},
		{`"text": "is the attic light on", "type": "query", "about": ["b"]`, Missed},
	}
	var lines []string
	for i, trial := range trials {
		lines = append(lines, `{"home": "h", "id": "`+string(rune('A'+i))+`", `+trial.fields+`}`)
	}
	report := run(t, folder(t, twoLamps, lines...))
	for i, trial := range trials {
		got := Right
		if at := slices.IndexFunc(report.Misses, func(m Trial) bool { return m.ID == string(rune('A'+i)) }); at >= 0 {
			got = report.Misses[at].Verdict
		}
		if got != trial.want {
			t.Errorf("%s: %s, want %s", trial.fields, got, trial.want)
		}
	}
	if want := (Score{"all", 16, 7, 6, 0}); report.Total != want {
		t.Errorf("the total is %+v, want %+v", report.Total, want)
	}
}

func TestABadFolderIsRefusedWithItsLine(t *testing.T) {
	const good = `{"text": "x", "home": "h", "type": "refuse"}`
	for line, want := range map[string]string{
		`{"text": "x", "home": "h", "type": "refuse"`:                                "cases.jsonl:2: unexpected end",
		`{"text": "x", "home": "nowhere", "type": "refuse"}`:                         `cases.jsonl:2: homes.json has no home "nowhere"`,
		`{"text": "x", "home": "h", "type": "order"}`:                                "type must be",
		`{"text": "x", "home": "h", "type": "command"}`:                              "a command needs expect",
		`{"text": "x", "home": "h", "type": "refuse", "setup": {"z": {"on": true}}}`: `has no device "z"`,
		`{"text": "x", "home": "h", "type": "refuse", "setup": {"b": {"on": 7}}}`:    "on must be true or false",
		`{"text": "x", "home": "h", "type": "command", "expect": {"b": {"hue": 7}}}`: `no property "hue"`,
	} {
		if _, err := Load(folder(t, twoLamps, good, line)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %s", line, err, want)
		}
	}
	if _, err := Load(t.TempDir()); err == nil {
		t.Error("an empty folder was taken")
	}
}

func TestASampleDependsOnlyOnItsSeed(t *testing.T) {
	cases, err := Load("../../../configs/eval")
	if err != nil {
		t.Fatal(err)
	}
	ids := func(seed uint64) (ids []string) {
		for _, c := range Sample(cases, 4, seed) {
			ids = append(ids, c.ID)
		}
		return ids
	}
	if first, again := ids(1), ids(1); len(first) != 4 || !slices.Equal(first, again) || slices.Equal(first, ids(2)) {
		t.Errorf("seed 1 gave %v and %v, and seed 2 %v", first, again, ids(2))
	}
}

func TestAnswersAreJudged(t *testing.T) {
	const question = `{"text": "are any lights on", "home": "h", "type": "query", "about": ["a", "b"], "answer": `
	report := run(t, folder(t, twoLamps, question+`"yes"}`, question+`"no"}`, question+`"unknown"}`))
	if total := report.Total; total.Right != 1 || total.FalseAnswers != 2 {
		t.Errorf("%+v", total)
	}
}

func TestWhatIsSetAsideIsScoredAndNeverShown(t *testing.T) {
	var lines []string
	for i := range 30 {
		lines = append(lines, fmt.Sprintf(`{"text": "frob %d", "home": "h", "type": "query", "about": ["a"]}`, i))
	}
	cases, err := Load(folder(t, twoLamps, lines...))
	if err != nil {
		t.Fatal(err)
	}
	report, err := Run(t.Context(), cases, Options{SetAside: []string{cases[0].Set}})
	at := slices.IndexFunc(report.Scores, func(s Score) bool { return s.Name == "set aside, all" })
	if err != nil || at < 0 || report.Scores[at].Cases+len(report.Misses) != len(cases) || slices.ContainsFunc(report.Misses, Trial.SetAside) {
		t.Errorf("%v: %+v", err, report)
	}
}
