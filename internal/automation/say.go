package automation

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"readback/agent"
	"readback/devices"
	"readback/internal/automation/routine"
	"readback/internal/words"
)

// speaker words things in the caller's language or else the home's.
func (m *Manager) speaker(c devices.Caller) words.Speaker {
	now, _ := m.Engine.Now()
	return words.Speaker{Language: cmp.Or(c.Language, m.Language()), Fahrenheit: m.Fahrenheit(), Now: now, Device: func(id string) devices.Device {
		status, _ := m.Engine.Device(c, id) // one that is hidden or gone has no name
		return status.Device
	}}
}

// plain is the report for people.
func (s *story) plain(speaker words.Speaker, name string, outcome agent.Outcome) string {
	headline := map[agent.Outcome][2]string{
		agent.Done:             {"{1} is done.", "{1}已完成。"},
		agent.Partial:          {"{1} was only partly done.", "{1}只完成了一部分。"},
		agent.Failed:           {"{1} failed.", "{1}没有成功。"},
		agent.Declined:         {"{1} did not run.", "{1}没有运行。"},
		agent.Planned:          {"{1} was only planned.", "{1}只做了计划。"},
		agent.Scheduled:        {"{1} is running.", "{1}正在运行。"},
		agent.AwaitingApproval: {"{1} waits for a person's approval.", "{1}正在等人批准。"},
	}[outcome]
	sentences := append([]string{speaker.Say(headline[0], headline[1], name)}, s.Plain...)
	if outcome == agent.Done {
		sentences = append(sentences, s.confirmed...)
	}
	return speaker.Join(sentences...)
}

func (r *run) ending(cause error) failure {
	if main := r.plan.Main; main != nil && main.KeepGoing && errors.Is(cause, errStepFailed) {
		return failure{line: "It went on past what failed"}
	}
	return failure{"It ended early: " + cause.Error(), r.whyEnded(cause)}
}

// whyEnded says why a run ended early, and what it left undone.
func (r *run) whyEnded(cause error) string {
	var guard guardError
	var cancelled cancellation
	var suspended suspension
	s, why := r.speaker, ""
	switch {
	case errors.As(cause, &guard) && guard.unsure:
		return r.cannotTell(guard.guard)
	case errors.As(cause, &guard):
		return s.Say("It runs only while {1}, which is not so.", "它只在{1}时运行，现在不是这样。", s.Condition(guard.guard))
	case errors.As(cause, &cancelled):
		why = s.Say("{1} cancelled it.", "{1}取消了它。", cancelled.by)
	case errors.As(cause, &suspended):
		why = s.Say("It gave way to something more urgent.", "它给更紧急的事让了路。")
	case errors.Is(cause, errEmergency):
		why = s.Say("The emergency stop was pressed.", "有人按了紧急停止。")
	case errors.Is(cause, errShutdown), errors.Is(cause, errRestarted):
		why = s.Say("The gateway stopped meanwhile.", "网关中途停机了。")
	}
	if left := r.untouched(); len(left) > 0 {
		return s.Join(why, s.Say("I stopped there, and did not get to {1}.", "我就此停下了，还没处理{1}。", s.Names(left)))
	}
	return why
}

// untouched lists the devices of the writes that the run never came to.
func (r *run) untouched() (ids []string) {
	r.m.mu.Lock()
	defer r.m.mu.Unlock()
	reached := map[string]bool{}
	for _, receipt := range r.Writes {
		reached[receipt.Device] = true
	}
	var visit func(s *routine.Step)
	visit = func(s *routine.Step) {
		if p := r.progress[s]; p == nil && s.Write != nil && !reached[s.Write.Device] {
			ids, reached[s.Write.Device] = append(ids, s.Write.Device), true
		}
		for _, part := range slices.Concat(s.Steps, s.Together) {
			visit(part)
		}
	}
	if r.plan.Main != nil {
		visit(r.plan.Main)
	}
	return ids
}

func (r *run) cannotTell(c devices.Condition) string {
	return r.speaker.Say("I have no fresh reading to tell whether {1}.", "没有最新的读数，无法确定是否{1}。", r.speaker.Condition(c))
}

func (r *run) mayStillRun(id string) string {
	return r.speaker.Say("{1} has not confirmed its stop, and may still be running. Go and look.", "{1}没有确认已经停止，可能还在运行，请去看一下。", r.speaker.Name(id))
}

// about is a failure of one device, whose name stands for {1} in each of the three wordings.
func (r *run) about(id, line, english, chinese string) failure {
	return failure{strings.ReplaceAll(line, "{1}", r.name(id)), r.speaker.Say(english, chinese, r.speaker.Name(id))}
}

func (r *run) unverified(receipt devices.Receipt) failure {
	return failure{describe(r.name(receipt.Device), receipt), r.speaker.Receipt(receipt)}
}

func (r *run) unwritable(id string, err error) failure {
	return r.about(id, "{1} cannot be written: "+err.Error(), "I could not send anything to {1}.", "没能给{1}发出指令。")
}

func (r *run) leftConfig(id string) failure {
	return r.about(id, "{1} has left the config", "A device was removed meanwhile.", "有一个设备中途被移除了。")
}

func (r *run) spokenName() string { return cmp.Or(r.Spoken, r.Name) }

// spoken is the routine's name or alias that suits the listener, as for a device.
func spoken(s words.Speaker, def *routine.Routine) string {
	s.Device = func(id string) devices.Device {
		return devices.Device{ID: id, Name: strings.ReplaceAll(def.Name, "_", " "), Aliases: def.Aliases}
	}
	return s.Name(def.ID)
}

// say words a notice in the home's language.
func (m *Manager) say(english, chinese string, parts ...string) string {
	s := m.speaker(gateway)
	return s.Join(s.Say(english, chinese, parts...))
}

// name is what a notice calls the watcher's routine or order. It must be called without the lock.
func (w *watcher) name() string {
	if def := w.m.Library().Routine(w.id); def != nil {
		return spoken(w.m.speaker(gateway), def)
	}
	return strings.ReplaceAll(w.id, "_", " ")
}
