package agent

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"readback/devices"
)

// grammarEngine understands plain English commands and questions without a model.
type grammarEngine struct {
	duration, level, question *regexp.Regexp
}

func newGrammarEngine() *grammarEngine {
	return &grammarEngine{
		duration: regexp.MustCompile(` for (\d+ ?[a-z]+)$`),
		level:    regexp.MustCompile(`^(?:set|dim|turn) (.+) to (\d+) ?(?:%|percent)?$`),
		question: regexp.MustCompile(`^(?:is|are|what is|check) (.+?)(?: (?:on|off|open|closed|locked|unlocked))?$`),
	}
}

var verbs = []struct {
	form *regexp.Regexp
	sets []devices.State
}{
	{regexp.MustCompile(`^(?:turn|switch) (?:on (.+)|(.+) on)$`), []devices.State{{devices.On: devices.Bool(true)}}},
	{regexp.MustCompile(`^(?:turn|switch) (?:off (.+)|(.+) off)$`), []devices.State{{devices.On: devices.Bool(false)}}},
	{regexp.MustCompile(`^open (.+)$`), []devices.State{{devices.Open: devices.Bool(true)}, {devices.Position: devices.Number(100)}}},
	{regexp.MustCompile(`^(?:close|shut) (.+)$`), []devices.State{{devices.Open: devices.Bool(false)}, {devices.Position: devices.Number(0)}}},
	{regexp.MustCompile(`^lock (.+)$`), []devices.State{{devices.Locked: devices.Bool(true)}}},
	{regexp.MustCompile(`^unlock (.+)$`), []devices.State{{devices.Locked: devices.Bool(false)}}},
}

// runGrammar carries out a sentence that it understands as a whole. Otherwise nothing
// moves, understood is false, and the result declines.
func (a *Agent) runGrammar(ctx context.Context, t *task) (result Result, understood bool) {
	text := strings.Join(strings.Fields(strings.ToLower(strings.TrimRight(t.ask.Text, ".!?"))), " ")
	text = strings.TrimSuffix(strings.TrimPrefix(text, "please "), " please")
	house := a.house.Devices(t.caller)
	if m := a.grammar.question.FindStringSubmatch(text); m != nil {
		var ids []string
		for _, s := range resolve(m[1], house) {
			ids = append(ids, s.ID)
		}
		a.read(ctx, t, ids)
	} else {
		a.write(ctx, t, a.grammar.command(text, house))
	}
	if len(t.writes)+len(t.readings) == 0 {
		return t.result(Declined, `I did not understand that, and changed nothing. Try "turn off the kitchen light".`), false
	}
	return a.conclude(ctx, t), true
}

func (g *grammarEngine) command(text string, house []devices.Status) []devices.Request {
	var runFor devices.Duration
	if m := g.duration.FindStringSubmatch(text); m != nil && runFor.UnmarshalText([]byte(m[1])) == nil {
		text = strings.TrimSuffix(text, m[0])
	}
	var phrase string
	var sets []devices.State
	if m := g.level.FindStringSubmatch(text); m != nil {
		n, _ := strconv.ParseFloat(m[2], 64) // the pattern took only digits
		level := devices.Number(n)
		phrase, sets = m[1], []devices.State{{devices.Brightness: level}, {devices.Speed: level}, {devices.Position: level}}
	}
	for _, verb := range verbs {
		if m := verb.form.FindStringSubmatch(text); m != nil {
			phrase, sets = strings.Join(m[1:], ""), verb.sets
		}
	}
	var requests []devices.Request
	for _, s := range resolve(phrase, house) {
		for _, set := range sets {
			req := devices.Request{Device: s.ID, Set: set, For: runFor}
			if _, err := req.Validate(s.Device); err == nil {
				requests = append(requests, req)
				break
			}
		}
	}
	return requests
}

// resolve finds the one device that a phrase names, or the harmless ones of a kind or room.
func resolve(phrase string, house []devices.Status) []devices.Status {
	words := slices.DeleteFunc(strings.Fields(phrase), func(w string) bool { return w == "the" || w == "all" })
	phrase = strings.Join(words, " ")
	var named, group []devices.Status
	for _, s := range house {
		if slices.ContainsFunc(append([]string{s.Name, s.ID}, s.Aliases...), func(name string) bool { return strings.EqualFold(name, phrase) }) {
			named = append(named, s)
		}
		area, plural := strings.ToLower(s.Area), string(s.Kind)+"s"
		if s.Risk == devices.Reversible && !s.Essential &&
			slices.Contains([]string{plural, area + " " + plural, plural + " in " + area}, phrase) {
			group = append(group, s)
		}
	}
	if len(named) == 1 {
		return named
	}
	return group
}
