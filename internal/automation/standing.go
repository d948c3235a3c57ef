package automation

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"readback/agent"
	"readback/devices"
	"readback/internal/automation/routine"
	"readback/internal/words"
	"readback/safety"
)

// recentRun is for how long the end of a run is news.
const recentRun = 5 * time.Minute

// Standing is where a routine stands, in plain words, with what the caller may do about it.
type Standing struct {
	ID          string  `json:"id"`
	Name        string  `json:"name"`
	Description string  `json:"description,omitempty"`
	Fields      []Field `json:"fields,omitempty"`
	// Outcome is running while it runs, and otherwise that of the last run, if there was one.
	Outcome agent.Outcome `json:"outcome,omitempty"`
	Running bool          `json:"running,omitempty"`
	// Recent is true if the last run has only just ended.
	Recent bool   `json:"recent,omitempty"`
	Say    string `json:"say"`
	// Step and Steps are the progress of a run, and Task is the sentence that began it.
	Step      int    `json:"step,omitempty"`
	Steps     int    `json:"steps,omitempty"`
	Task      string `json:"task,omitempty"`
	MayRun    bool   `json:"may_run,omitempty"`
	MayCancel bool   `json:"may_cancel,omitempty"`
}

// Field is a parameter as a form shows it.
type Field struct {
	Name  string `json:"name"`
	Label string `json:"label"`
	// Hint says what it takes.
	Hint string `json:"hint,omitempty"`
	routine.Param
}

// Standings lists the routines whose every device the caller sees.
func (m *Manager) Standings(c devices.Caller) []Standing {
	s := m.speaker(c)
	m.mu.Lock()
	defer m.mu.Unlock()
	list := []Standing{}
	for _, def := range m.library.Routines {
		if !m.sees(c, def.Mentions) {
			continue
		}
		entry := Standing{
			ID: def.ID, Name: spoken(s, def), Description: def.Description, Fields: fieldsOf(s, def),
			Say: s.Say("It has not run yet.", "还没有运行过。"), MayRun: m.mayRun(c, def),
		}
		if r := m.running(def.ID); r != nil {
			r.describeProgress(c, s, &entry)
		} else if last, ran := m.last[def.ID]; ran {
			entry.Outcome, entry.Recent = last.Outcome, s.Now.Sub(last.Ended) < recentRun
			entry.Say = wordLastRun(s, entry.Name, m.shown(c, last))
		}
		list = append(list, entry)
	}
	return list
}

// wordLastRun keeps a run's own account, which is in the language that it ran in, only if something went wrong.
func wordLastRun(s words.Speaker, name string, last Run) string {
	account := last.Say
	if last.Outcome == agent.Done || account == "" {
		account = (&story{}).plain(s, name, last.Outcome)
	}
	return s.Join(s.Say("Last run: {1}.", "上次运行：{1}。", s.Time(last.Began)), account)
}

// describeProgress needs the lock.
func (r *run) describeProgress(c devices.Caller, s words.Speaker, entry *Standing) {
	entry.Running, entry.Outcome, entry.Task = true, agent.Running, r.Caller.Task
	entry.MayCancel = mayCancel(c) == nil && (c.IsPerson() || sameAgent(c, r.Caller)) && r.m.mayCallOff(c, r.Caller, r.calledOff()) == nil
	doing := s.Say("beginning", "正在开始")
	for step := range r.plan.Main.Walk(false) {
		if step.Write == nil && step.Wait == 0 && step.Until == nil {
			continue
		}
		entry.Steps++
		if r.progress[step] != nil {
			entry.Step, doing = entry.Steps, wordStep(s, step)
		}
	}
	switch {
	case r.over:
		doing = s.Say("finishing", "正在收尾")
	case r.waitsFor != "":
		doing = s.Say("paused for something more urgent", "正在给更紧急的事让路")
	case r.snapshot().Outcome == agent.AwaitingApproval:
		entry.Outcome, doing = agent.AwaitingApproval, s.Say("waiting for a person's approval", "正在等人批准")
	}
	entry.Say = s.Say("Running since {1}. Step {2} of {3}: {4}.", "从{1}开始运行。第{2}步，共{3}步：{4}。",
		s.Time(r.Began), strconv.Itoa(max(entry.Step, 1)), strconv.Itoa(max(entry.Steps, 1)), doing)
}

func wordStep(s words.Speaker, step *routine.Step) string {
	switch {
	case step.Write != nil:
		return s.Wish(step.Write.Request)
	case step.Until != nil:
		return s.Say("wait until {1}", "等到{1}", s.Condition(*step.Until))
	}
	return s.Say("wait for {1}", "等待{1}", s.Duration(step.Wait.Std()))
}

// mayRun is false if the caller's rights would deny one of the routine's writes.
func (m *Manager) mayRun(c devices.Caller, def *routine.Routine) bool {
	if mayCancel(c) != nil {
		return false
	}
	if c.Rights.Risk != devices.Reversible || c.Rights.AskBeyond {
		return true
	}
	plan, err := def.Bind(nil)
	if err != nil {
		return false
	}
	for step := range plan.Main.Walk(true) {
		if w := step.Write; w != nil && w.Move != safety.Stop {
			if status, err := m.Engine.Device(c, w.Device); err != nil || !c.Rights.Covers(status.Device) {
				return false
			}
		}
	}
	return true
}

func fieldsOf(s words.Speaker, def *routine.Routine) (fields []Field) {
	for _, name := range slices.Sorted(maps.Keys(def.Params)) {
		p := def.Params[name]
		label := p.Description
		if label == "" {
			label = strings.ReplaceAll(name, "_", " ")
		}
		fields = append(fields, Field{Name: name, Label: s.Join(label), Hint: hintFor(s, p), Param: p})
	}
	return fields
}

func hintFor(s words.Speaker, p routine.Param) string {
	bound := func(v devices.Value) string {
		if length, err := devices.ParseDuration(v.String()); p.Type == routine.Duration && err == nil {
			return s.Duration(length)
		}
		return v.String()
	}
	var limits, form string
	switch {
	case !p.Min.IsZero() && !p.Max.IsZero():
		limits = s.Say("From {1} to {2}.", "{1}到{2}。", bound(p.Min), bound(p.Max))
	case !p.Min.IsZero():
		limits = s.Say("At least {1}.", "至少{1}。", bound(p.Min))
	case !p.Max.IsZero():
		limits = s.Say("At most {1}.", "最多{1}。", bound(p.Max))
	}
	if p.Type == routine.Duration {
		form = s.Say("Write it like 90s, 10m or 1h30m.", "写法如 90s（秒）、10m（分钟）、1h（小时）。")
	}
	return s.Join(limits, form)
}
