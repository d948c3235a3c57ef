package automation

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"readback/devices"
	"readback/internal/automation/routine"
	"readback/internal/words"
	"readback/reconcile"
)

// Upcoming is a Trigger in plain words, with what the caller may do about it.
type Upcoming struct {
	ID   string `json:"id"`
	Kind string `json:"kind"`
	// Title is what will be done, and Say is when.
	Title string    `json:"title"`
	Say   string    `json:"say"`
	Next  time.Time `json:"next,omitzero"`
	// Routine is the one that it runs, and Task the sentence that left it.
	Routine string `json:"routine,omitempty"`
	Task    string `json:"task,omitempty"`
	// Off is true for a trigger in a file that a person has switched off.
	Off bool `json:"off,omitempty"`
	// MayChange is true if the caller may cancel or resume it, and MaySkip if it may also leave out the next run.
	MayChange bool `json:"may_change,omitempty"`
	MaySkip   bool `json:"may_skip,omitempty"`
	// Skipped are the runs to come that are left out, soonest first. MayUnskip is true if the caller may bring them back.
	Skipped   []SkippedRun `json:"skipped,omitempty"`
	MayUnskip bool         `json:"may_unskip,omitempty"`
}

// SkippedRun is a run that a person left out. Label is its time in words.
type SkippedRun struct {
	Due   time.Time `json:"due"`
	Label string    `json:"label"`
}

// Upcoming lists what the caller sees of all that may set work off: first what has a time, soonest first.
func (m *Manager) Upcoming(c devices.Caller) []Upcoming {
	s, holds := m.speaker(c), m.Engine.Holds(c)
	m.mu.Lock()
	defer m.mu.Unlock()
	list := []Upcoming{}
	for _, d := range m.delays {
		if m.sees(c, d.devices()) {
			list = append(list, m.upcomingDelay(c, s, d).despite(holds, s, d.devices()))
		}
	}
	for _, l := range m.lookouts {
		if m.sees(c, l.devices()) {
			list = append(list, Upcoming{
				ID: l.ID, Kind: "watch", Title: s.Join(l.Sentence), Say: s.Say("Once, when it happens.", "发生时提醒一次。"), Task: l.Caller.Task,
				MayChange: l.mayBeEndedBy(c),
			})
		}
	}
	for _, id := range slices.Sorted(maps.Keys(m.watchers)) {
		for _, entry := range m.watchers[id].upcoming(c, s) {
			if r := m.library.Routine(entry.Routine); r != nil {
				entry = entry.despite(holds, s, r.Mentions)
			}
			list = append(list, entry)
		}
	}
	never := s.Now.AddDate(100, 0, 0)
	slices.SortStableFunc(list, func(a, b Upcoming) int {
		return cmp.Or(cmp.Or(a.Next, never).Compare(cmp.Or(b.Next, never)), cmp.Compare(a.ID, b.ID))
	})
	return list
}

// despite adds which of an entry's devices will still be on hold at its next run.
func (u Upcoming) despite(holds []reconcile.Hold, s words.Speaker, ids []string) Upcoming {
	held := slices.DeleteFunc(slices.Clone(ids), func(id string) bool {
		return !slices.ContainsFunc(holds, func(h reconcile.Hold) bool {
			return slices.Contains(h.Devices, id) && (h.Until.IsZero() || h.Until.After(u.Next))
		})
	})
	if len(held) > 0 && !u.Next.IsZero() {
		u.Say = s.Join(u.Say, s.Say("On hold then, and will not start: {1}.", "届时仍在暂停，不会启动：{1}。", s.Names(held)))
	}
	return u
}

func administers(c devices.Caller) bool { return c.Role == devices.Person && c.Rights.Full() }

// upcomingDelay needs the lock.
func (m *Manager) upcomingDelay(c devices.Caller, s words.Speaker, d *delay) Upcoming {
	_, refusal := m.delayToCallOff(c, d.ID)
	entry := Upcoming{
		ID: d.ID, Kind: "delay", Title: s.Join(wishOf(s, d)), Next: m.nextRun(d, s.Now), Task: d.Caller.Task,
		MayChange: mayCancel(c) == nil && refusal == nil,
	}
	var asks string
	if d.Approval != "" {
		asks = s.Say("It will then wait for a person's approval.", "到时还需要有人批准。")
	}
	if d.Every == nil {
		entry.Say = s.Join(s.Say("Once: {1}. Asked by {2}.", "一次：{1}。由{2}安排。", s.Time(cmp.Or(entry.Next, s.Now)), d.Caller.Name), asks)
		return entry
	}
	t, _ := m.library.Home.Schedule(d.Every.At, d.Every.Days) // it has its words, whether or not it still fits the home
	entry.Skipped = entry.skipsToCome(s, d.Skipped)
	entry.Kind, entry.Say = "repeat", s.Join(wordTrigger(s, t), entry.wordNext(s), asks)
	entry.MaySkip = entry.MayChange && !entry.Next.IsZero()
	entry.MayUnskip = entry.MayChange && len(entry.Skipped) > 0 && m.mayBringBack(c, d) == nil
	return entry
}

// wishOf words what a delay will do. Its sentence would go on saying "in ten minutes".
func wishOf(s words.Speaker, d *delay) string {
	if len(d.Writes) == 1 {
		return s.Wish(d.Writes[0].Request)
	}
	return "“" + d.Sentence + "”"
}

// upcoming needs the lock.
func (w *watcher) upcoming(c devices.Caller, s words.Speaker) (list []Upcoming) {
	described, visible := w.describe(c)
	if !visible {
		return nil
	}
	_, trusted := w.m.Engine.Now()
	for i, t := range w.triggers {
		remembered := w.memory.Triggers[t.String()]
		entry := Upcoming{ID: w.triggerID(i), Kind: described.Kind, Title: described.Does, Off: remembered.Off}
		if w.order == nil {
			entry.Routine, entry.Title = w.id, spoken(s, w.m.library.Routine(w.id))
		}
		if trusted && !entry.Off {
			entry.Next = unskipped(t.Next, s.Now, remembered.Skipped)
		}
		entry.Skipped = entry.skipsToCome(s, remembered.Skipped)
		entry.Say = s.Join(wordTrigger(s, t), entry.wordNext(s))
		if entry.Off {
			entry.Say = s.Join(s.Say("Switched off.", "已停用。"), wordTrigger(s, t))
		}
		entry.MayChange = mayCancel(c) == nil && administers(c)
		entry.MaySkip = entry.MayChange && !entry.Next.IsZero()
		entry.MayUnskip = entry.MayChange && len(entry.Skipped) > 0
		list = append(list, entry)
	}
	return list
}

// skipsToCome is empty for an entry that would not run anyway.
func (u Upcoming) skipsToCome(s words.Speaker, skipped []time.Time) (runs []SkippedRun) {
	for _, due := range slices.SortedFunc(slices.Values(skipped), time.Time.Compare) {
		if !u.Next.IsZero() && due.After(s.Now) {
			runs = append(runs, SkippedRun{due, s.Time(due)})
		}
	}
	return runs
}

func (u Upcoming) wordNext(s words.Speaker) string {
	if u.Next.IsZero() {
		return ""
	}
	sentences := []string{s.Say("Next: {1}.", "下次：{1}。", s.Time(u.Next))}
	for _, run := range u.Skipped {
		sentences = append(sentences, s.Say("Skipped: {1}.", "已跳过：{1}。", run.Label))
	}
	return s.Join(sentences...)
}

func wordTrigger(s words.Speaker, t routine.Trigger) string {
	parts := []string{wordCause(s, t)}
	if len(t.Days) > 0 {
		var days []time.Weekday
		for _, day := range t.Days {
			days = append(days, time.Weekday(day))
		}
		parts = append(parts, s.Say("on {1}", "每{1}", s.Weekdays(days)))
	} else if t.At != "" {
		parts = append(parts, s.Say("every day", "每天"))
	}
	switch t.During {
	case "":
	case "dark":
		parts = append(parts, s.Say("after dark", "仅限天黑后"))
	case "daylight":
		parts = append(parts, s.Say("in daylight", "仅限白天"))
	default:
		parts = append(parts, s.Say("during {1}", "仅限{1}", string(t.During)))
	}
	if t.Season != (routine.Season{}) {
		parts = append(parts, s.Say("from {1}", "季节为 {1}", t.Season.String()))
	}
	return strings.Join(parts, s.Say(", ", "，")) + s.Say(".", "。")
}

func wordCause(s words.Speaker, t routine.Trigger) string {
	at := string(t.At)
	switch at {
	case "sunrise":
		at = s.Say(at, "日出")
	case "sunset":
		at = s.Say(at, "日落")
	}
	switch {
	case t.When != nil:
		return s.Say("when {1}", "当{1}时", s.Condition(*t.When))
	case len(t.Change) > 0:
		return s.Say("at any change of {1}", "当{1}有变化时", s.Names(t.Change))
	case t.Press != "":
		return s.Say("when {1} is pressed", "当按下{1}时", s.Name(t.Press))
	case t.Every != 0:
		return s.Say("every {1}", "每隔{1}", s.Duration(t.Every.Std()))
	case t.Before != 0:
		return s.Say("{1} before {2}", "{2}前{1}", s.Duration(t.Before.Std()), at)
	case t.After != 0:
		return s.Say("{1} after {2}", "{2}后{1}", s.Duration(t.After.Std()), at)
	}
	return s.Say("at {1}", "{1}", at)
}

// SkipNext is Skip for a caller who names the run that it has seen to be the next.
func (m *Manager) SkipNext(c devices.Caller, id string, due time.Time) error {
	list := m.Upcoming(c)
	i := slices.IndexFunc(list, func(entry Upcoming) bool { return entry.ID == id })
	switch {
	case i < 0:
		return devices.Errorf(devices.ErrNotFound, "there is no trigger or delay %.70q", id)
	case list[i].Next.IsZero() || list[i].Kind == "delay":
		return devices.Errorf(devices.ErrInvalid, "this has no run to skip; cancel it instead")
	case !list[i].Next.Equal(due):
		return devices.Errorf(devices.ErrInvalid, "its next run is at %s, and only that one can be skipped", list[i].Next.Format(time.RFC3339))
	}
	return m.Skip(c, id, list[i].Next)
}
