package main

import (
	"strings"
	"testing"
)

func TestEvalCommand(t *testing.T) {
	const example = "../../configs/eval"
	for _, c := range []struct {
		args string
		code exitCode
		want string
	}{
		{example, exitOK, "12 (100.00%)"},
		{example + " --lang zh --sample 3", exitOK, "] 3/3"},
		{example + " --lang fr", exitInvalid, "no case in the language"},
		{example + " --engine oracle", exitInvalid, "unknown engine"},
		{example + " --engine model --config ../../configs/demo.yaml", exitInvalid, "needs llm.base_url"},
		{"../../docs", exitInvalid, "has no cases"},
	} {
		var out strings.Builder
		code := run(t.Context(), strings.Fields("eval "+c.args), strings.NewReader(""), &out, &out)
		if exitCode(code) != c.code || !strings.Contains(out.String(), c.want) {
			t.Errorf("eval %s: exit code %d, want %d and %q in:\n%s", c.args, code, c.code, c.want, &out)
		}
	}
}
