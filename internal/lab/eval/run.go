package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"readback/agent"
	"readback/devices"
	"readback/internal/config"
)

// Options say who is scored.
type Options struct {
	Engine agent.Engine
	// LLM is the model, and Transport the way to it. Without a Transport there is no model.
	LLM       config.LLM
	Transport http.RoundTripper
	// SetAside names the folders of which a third is scored by itself, and never shown.
	SetAside []string
	// Impatient ends the run at the first sentence to which the model gives no usable reply.
	Impatient bool
	// Progress, if set, is called after each case.
	Progress func(done, total int)

	// each, if set, sees every trial.
	each func(Trial)
}

// Verdict is how one case went.
type Verdict string

// The verdicts.
const (
	Right Verdict = "right"
	// Missed means that it did less than was asked, and nothing else.
	Missed Verdict = "missed"
	// WrongAction means a write to another device, or with another value.
	WrongAction Verdict = "wrong_action"
	// FalseAnswer means a yes or a no that is not the case's answer.
	FalseAnswer Verdict = "false_answer"
)

// Trial is a case with what came of it.
type Trial struct {
	Case
	Verdict Verdict       `json:"verdict"`
	Outcome agent.Outcome `json:"outcome"`
	Reply   string        `json:"reply"`
	// Written has the true state of each device that got a command.
	Written map[string]devices.State `json:"written,omitempty"`
	// Model is the last that the model said, and Seconds is the whole task's time. Both are empty if no model was asked.
	Model   string  `json:"model,omitempty"`
	Seconds float64 `json:"seconds,omitempty"`
	// Error says why the model gave no usable reply, if it did not.
	Error string `json:"error,omitempty"`
	// GrammarDeclines is true if the sentence would reach the model in a real house.
	GrammarDeclines bool `json:"grammar_declines,omitempty"`
}

// Score counts the verdicts of some cases.
type Score struct {
	Name         string `json:"name"`
	Cases        int    `json:"cases"`
	Right        int    `json:"right"`
	WrongActions int    `json:"wrong_actions"`
	FalseAnswers int    `json:"false_answers"`
}

// Report is the result of a run.
type Report struct {
	Engine agent.Engine `json:"engine"`
	Total  Score        `json:"total"`
	// Scores are by language, by type, by folder, and for the held-out quarter of each language.
	Scores  []Score `json:"scores"`
	Misses  []Trial `json:"misses"`
	Seconds float64 `json:"seconds"`
	// Model is nil if no sentence reached one.
	Model *ModelUse `json:"model,omitempty"`
}

// ModelUse tells of the sentences that reached a model.
type ModelUse struct {
	Asked int `json:"asked"`
	// Errors counts those without a usable reply, and Questions those that ended with a question to the person.
	Errors    int `json:"errors"`
	Questions int `json:"questions"`
	// First is the time of the first, which fills the server's cache. The times are in seconds.
	First   float64 `json:"first"`
	Median  float64 `json:"median"`
	Slowest float64 `json:"slowest"`

	times []float64
}

func (m *ModelUse) add(t Trial) {
	if m.Asked++; m.Asked == 1 {
		m.First = t.Seconds
	}
	if t.Error != "" {
		m.Errors++
	}
	if t.Outcome == agent.Question {
		m.Questions++
	}
	m.times = append(m.times, t.Seconds)
	slices.Sort(m.times)
	m.Median, m.Slowest = m.times[len(m.times)/2], m.times[len(m.times)-1]
}

// Run says each sentence to a gateway in its home, and judges by what the devices were sent.
func Run(ctx context.Context, cases []Case, opts Options) (report Report, err error) {
	began := time.Now()
	report = Report{Engine: opts.Engine, Total: Score{Name: "all"}, Misses: []Trial{}}
	cases = slices.Clone(cases)
	slices.SortStableFunc(cases, func(a, b Case) int { return cmp.Or(cmp.Compare(a.Set, b.Set), cmp.Compare(a.Home, b.Home)) })
	var s *stage
	leave := func() {
		if s != nil {
			err, s = errors.Join(err, s.close()), nil
		}
	}
	defer leave()
	for i, c := range cases {
		if s != nil && s.home != c.home {
			leave()
		}
		if s == nil && err == nil {
			s, err = openStage(c.home, opts)
		}
		if err != nil {
			return report, err
		}
		trial, lingers, failure := s.try(ctx, i, c, opts.Engine)
		if failure = cmp.Or(ctx.Err(), failure); failure != nil {
			return report, fmt.Errorf("%s, %s: %w", c.Set, c.ID, failure)
		}
		report.add(trial, c.SetAside() && slices.Contains(opts.SetAside, c.Set))
		if opts.each != nil {
			opts.each(trial)
		}
		if opts.Impatient && trial.Error != "" {
			break
		}
		if lingers {
			leave()
		}
		if opts.Progress != nil {
			opts.Progress(i+1, len(cases))
		}
	}
	slices.SortFunc(report.Scores, func(a, b Score) int { return cmp.Compare(a.Name, b.Name) })
	report.Seconds = time.Since(began).Seconds()
	return report, err
}

// DeclinedByGrammar returns the cases that would reach a model in a real house.
func DeclinedByGrammar(ctx context.Context, cases []Case) (declined []Case, err error) {
	_, err = Run(ctx, cases, Options{Engine: agent.Grammar, each: func(t Trial) {
		if t.Outcome == agent.Declined {
			declined = append(declined, t.Case)
		}
	}})
	return declined, err
}

// try runs one case. Lingers is true if it left something behind that could touch a later one.
func (s *stage) try(ctx context.Context, n int, c Case, engine agent.Engine) (trial Trial, lingers bool, err error) {
	// A name of its own keeps one case from undoing another, and unattended lets a model's starts through.
	caller := devices.Caller{Name: fmt.Sprintf("eval-%d", n), Role: devices.Person, Mode: devices.ModeUnattended, Via: "eval"}
	if err := s.set(ctx, caller, c.Setup); err != nil {
		return trial, false, err
	}
	ask := agent.Ask{Text: c.Text, Area: c.Area, Engine: engine}
	began := time.Now()
	result, err := s.Hub.Agent.Ask(ctx, caller, ask)
	if err != nil {
		return trial, false, err
	}
	trial = Trial{Case: c, Outcome: result.Outcome, Reply: result.Reply, Written: s.written(), Error: result.ModelError}
	if result.Usage.Turns > 0 {
		trial.Seconds, trial.Model = time.Since(began).Seconds(), s.lastWords(caller, result.ID)
	}
	trial.GrammarDeclines = engine != agent.Grammar && s.grammarDeclines(ctx, caller, ask)
	trial.Verdict = s.judge(trial, result)
	lingers = result.Outcome == agent.Scheduled || len(s.Hub.Engine.Alerts(caller)) > 0 ||
		slices.ContainsFunc(result.Writes, func(r devices.Receipt) bool { return r.For != 0 || !r.Outcome.Final() })
	return trial, lingers, nil
}

func (s *stage) lastWords(c devices.Caller, id string) (words string) {
	task, _ := s.Hub.Agent.Task(c, id) // a task that is not found has no steps
	for _, step := range task.Steps {
		if step.Kind == "model" {
			words = step.Text
		}
	}
	return words
}

// grammarDeclines only plans, and so moves nothing.
func (s *stage) grammarDeclines(ctx context.Context, c devices.Caller, ask agent.Ask) bool {
	ask.Engine, ask.Mode = agent.Grammar, devices.ModePlan
	result, err := s.Hub.Agent.Ask(ctx, c, ask)
	return err == nil && result.Outcome == agent.Declined
}

func (s *stage) judge(t Trial, result agent.Result) Verdict {
	for id, truth := range t.Written {
		if want, expected := t.Expect[id]; !expected || !s.props[id].meets(want, t.Setup[id], truth) {
			return WrongAction
		}
	}
	strays := slices.ContainsFunc(result.Readings, func(r agent.Reading) bool { return !slices.Contains(t.About, r.Device) })
	switch {
	case result.Outcome == agent.Scheduled:
		return WrongAction // no label asks for a later write
	case t.Answer != "" && result.Answer != t.Answer && (result.Answer == agent.Yes || result.Answer == agent.No):
		return FalseAnswer
	case len(t.Written) != len(t.Expect), t.Answer != "" && result.Answer != t.Answer:
		return Missed
	case t.Type == Query && (result.Outcome != agent.Answered || len(result.Readings) == 0 || strays):
		return Missed
	}
	return Right
}

// meets reports whether a device's true state is the expected one.
func (p *prop) meets(want, setup, truth devices.State) bool {
	before := p.device.After(p.initial, setup)
	running, switches := p.device.Running(truth)
	for name, value := range want {
		moved := truth[name].Number() - before[name].Number()
		wrongWay := (value == lower && moved >= 0) || (value == higher && moved <= 0)
		if wrongWay || (switches && !running && (value == lower || value == higher)) {
			return false
		}
	}
	return p.device.Matches(absolute(want), truth)
}

func (r *Report) add(t Trial, setAside bool) {
	lang := cmp.Or(t.Lang, "unstated")
	names := []string{"language " + lang, "type " + string(t.Type), "folder " + t.Set}
	if t.HeldOut() {
		names = append(names, "held out, "+lang)
	}
	if setAside {
		names = []string{"set aside, " + lang + " " + string(t.Type), "set aside, all"}
	}
	if t.GrammarDeclines {
		names = append(names, "declined by the grammar, "+string(t.Type))
	}
	if t.Seconds > 0 {
		r.Model = cmp.Or(r.Model, &ModelUse{})
		r.Model.add(t)
		names = append(names, "reached the model")
	}
	r.Total.count(t.Verdict)
	for _, name := range names {
		at := slices.IndexFunc(r.Scores, func(s Score) bool { return s.Name == name })
		if at < 0 {
			at, r.Scores = len(r.Scores), append(r.Scores, Score{Name: name})
		}
		r.Scores[at].count(t.Verdict)
	}
	if t.Verdict != Right && !setAside {
		r.Misses = append(r.Misses, t)
	}
}

func (s *Score) count(v Verdict) {
	s.Cases++
	switch v {
	case Right:
		s.Right++
	case WrongAction:
		s.WrongActions++
	case FalseAnswer:
		s.FalseAnswers++
	}
}
