package agent

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"readback/agent/internal/calendar"
	"readback/devices"
	"readback/internal/plaintext"
)

const (
	// recently is how far back diagnose looks.
	recently = 24 * time.Hour
	// staleAfter is the age at which a reading is worth a remark.
	staleAfter = time.Hour
)

// Problem is one thing that diagnose found.
type Problem struct {
	// Kind is alert, device, write, hold, run, stale or records.
	Kind string `json:"kind"`
	// Device is the one to look at, if it is one.
	Device string    `json:"device,omitempty"`
	Time   time.Time `json:"time,omitzero"`
	Text   string    `json:"text"`
}

// diagnosis looks at one device, or at all that the caller sees.
type diagnosis struct {
	inquiry
	period   calendar.Period
	problems []Problem
}

func (a *Agent) diagnose(ctx context.Context, t *task, arguments json.RawMessage) (string, error) {
	in, err := decode[struct{ Device string }](arguments)
	if err != nil {
		return "", err
	}
	d, house := &diagnosis{inquiry: inquiry{Agent: a, task: t}}, a.house.Devices(t.caller)
	var about []string
	if in.Device != "" {
		s, err := findDevice(house, in.Device)
		if err != nil {
			return "", err
		}
		d.Devices, house = []devices.Device{s.Device}, a.read(ctx, t, []string{s.ID})
		about = a.deviceFacts(ctx, t, house[0])
	} else {
		house = d.askSuspects(ctx, house)
	}
	now, _ := a.house.Now()
	d.period = calendar.Period{From: now.Add(-recently), To: now}
	d.findAlerts()
	if a.opts.Records != nil && a.opts.Planner != nil {
		d.findSetbacks(ctx)
		d.findHolds()
		d.findRuns(ctx)
	}
	d.findTroubles(house)
	return strings.Join(slices.Concat([]string{a.timeLine(t)}, d.lines(house), about), "\n"), nil
}

func (d *diagnosis) add(kind, device string, at time.Time, format string, parts ...any) {
	d.problems = append(d.problems, Problem{Kind: kind, Device: device, Time: at, Text: fmt.Sprintf(format, parts...)})
}

// lines also puts the problems into the result.
func (d *diagnosis) lines(house []devices.Status) (lines []string) {
	shown := d.problems[:min(len(d.problems), maxEntries)]
	d.task.details.Problems, d.task.details.Cut = shown, len(shown) < len(d.problems)
	for _, p := range shown {
		lines = append(lines, p.Text)
	}
	switch {
	case d.task.details.Cut:
		lines = append(lines, fmt.Sprintf("CUT: %d more; ask about one device.", len(d.problems)-len(shown)))
	case len(lines) == 0:
		lines = []string{"Nothing wrong is on record: no alert or hold, and no failed write or run in the last 24h."}
	}
	heard := slices.DeleteFunc(slices.Clone(house), func(s devices.Status) bool { return s.Time.IsZero() })
	if len(d.Devices) == 0 && len(heard) > 0 {
		oldest := slices.MinFunc(heard, func(a, b devices.Status) int { return a.Time.Compare(b.Time) })
		lines = append(lines, fmt.Sprintf("Only devices in trouble were asked afresh. The oldest reading is %s's, of %s.", oldest.ID, d.then(oldest.Time)))
	}
	return lines
}

// askSuspects reads again what seems to be in trouble, so that no device is blamed for a moment that has passed.
func (d *diagnosis) askSuspects(ctx context.Context, house []devices.Status) []devices.Status {
	suspects := slices.DeleteFunc(slices.Clone(house), func(s devices.Status) bool { return s.Problem == "" && s.Available })
	fresh := byID(d.readAll(ctx, d.task.caller, idsOf(suspects)))
	for i, s := range house {
		if asked := fresh[s.ID]; asked.Kind != "" {
			house[i] = asked
		}
	}
	return house
}

func (a *Agent) deviceFacts(ctx context.Context, t *task, s devices.Status) []string {
	lines := []string{readingLines([]devices.Status{s})}
	if !s.Time.IsZero() {
		lines = append(lines, fmt.Sprintf("its last word, %s, is of %s", stateText(s.State), a.then(s.Time)))
	}
	history, err := a.house.History(ctx, t.caller, s.ID, 3)
	if err != nil {
		lines = append(lines, "Its history cannot be read.")
	}
	for _, r := range history {
		lines = append(lines, fmt.Sprintf("earlier write at %s by %s: %s, %s", a.stamp(r.Time), r.By, r.Request(), r.Outcome))
	}
	if s.MaxOn != 0 {
		lines = append(lines, "runs for at most "+s.MaxOn.String())
	}
	for _, b := range s.Budgets {
		lines = append(lines, fmt.Sprintf("budget: %g of %g %s left in %s", b.Left, b.Limit, b.Unit, b.Window))
	}
	return lines
}

func (d *diagnosis) findAlerts() {
	for _, alert := range d.house.Alerts(d.task.caller) {
		if d.touches(alert) {
			d.add("alert", alert.Device, alert.Time, "alert: %s", quoted(alert.Message))
		}
	}
}

// findSetbacks tells of each device's latest write that went wrong, and of its latest that was denied.
func (d *diagnosis) findSetbacks(ctx context.Context) {
	var device string
	if len(d.Devices) > 0 {
		device = d.Devices[0].ID
	}
	writes, cut, err := d.opts.Records.Setbacks(ctx, d.task.caller, device, d.period.From)
	if err != nil {
		d.add("records", "", time.Time{}, "The history cannot be read, so recent failures are not known.")
	} else if cut {
		d.add("records", "", time.Time{}, "CUT: so many writes went wrong that only the latest were looked at.")
	}
	for _, denied := range []bool{false, true} {
		told := map[string]bool{}
		for _, r := range writes {
			if (r.Outcome == devices.Denied) == denied && !told[r.Device] {
				told[r.Device] = true
				d.addSetback(ctx, r)
			}
		}
	}
}

func (d *diagnosis) addSetback(ctx context.Context, r devices.Receipt) {
	reason := quoted(strings.ReplaceAll(r.Reason, "it reads ", "it read "))
	text := fmt.Sprintf("%s: %s by %s ended as %s at %s: %s", r.Device, r.Request(), r.By, r.Outcome, d.then(r.Time), reason)
	blamed := r.Device
	if facts := r.Facts; r.Outcome == devices.Failed && facts != nil {
		switch {
		case facts.Case == devices.CaseWitness:
			text += ". Its witness answered, so look at " + r.Device + " itself: it may be jammed, or have no supply"
		case facts.Case == devices.CaseSupply && len(facts.Devices) > 0:
			blamed = facts.Devices[0]
			text += ". Look at its supply, " + blamed
		}
	}
	latest, _ := d.house.History(ctx, d.task.caller, r.Device, 1) // without it, the setback stands by itself
	if len(latest) > 0 && latest[0].Outcome == devices.Verified {
		text += fmt.Sprintf(". A later write, %s, was verified", latest[0].Request())
	}
	d.add("write", blamed, r.Time, "%s.", text)
}

func (d *diagnosis) findHolds() {
	for _, hold := range d.opts.Records.Holds(d.task.caller) {
		if d.concerns(hold.Devices...) {
			d.task.details.Holds = append(d.task.details.Holds, hold)
			d.add("hold", "", time.Time{}, "%s", d.holdLine(hold))
		}
	}
}

// findRuns tells of the runs that did not end well, were skipped, or were due while nothing could run.
func (d *diagnosis) findRuns(ctx context.Context) {
	for _, last := range d.opts.Planner.LastRuns(d.task.caller) {
		if d.period.Has(last.LastRun) && last.Last.Outcome != Done && d.concerns(last.Devices...) {
			report := plaintext.Shorten(plaintext.OneLine(last.Last.Report), 600)
			d.add("run", "", last.LastRun, "routine %s: its run of %s is %s: %q", last.ID, d.then(last.LastRun), runState(last.Last), report)
		}
	}
	for _, e := range d.appointments(d.period.From) {
		for _, skipped := range e.Skipped {
			if skipped.After(d.period.From) {
				d.add("run", "", skipped, "%s: a person skipped its run of %s", quoted(e.Name), d.then(skipped))
			}
		}
		if !e.Routine || !d.period.Has(e.Next) || !e.LastRun.Before(e.Next) || len(e.Devices) == 0 {
			continue
		}
		past, _ := d.opts.Records.Past(ctx, d.task.caller, e.Devices[0], d.period.To) // findSetbacks has told if it cannot be read
		if gaps := (timeline{Past: past}).gapsIn(calendar.Period{From: e.Next, To: e.Next}, d.period.To); len(gaps) > 0 {
			d.add("run", "", e.Next, "%s did not run at %s, when the gateway was down", quoted(e.Name), d.then(e.Next))
		}
	}
}

func (d *diagnosis) findTroubles(house []devices.Status) {
	for _, s := range house {
		if trouble := troubleOf(s); trouble != "" {
			d.add("device", s.ID, s.Time, "%s: %s", s.ID, trouble)
		}
	}
	for _, s := range house {
		switch {
		case s.Kind == devices.Button || s.Traits.OneWay:
		case s.Time.IsZero():
			d.add("stale", s.ID, s.Time, "%s: there is no reading of it", s.ID)
		case d.period.To.Sub(s.Time) > staleAfter:
			d.add("stale", s.ID, s.Time, "%s: its last reading is of %s", s.ID, d.then(s.Time))
		}
	}
}

func troubleOf(s devices.Status) string {
	switch {
	case s.LockedOut:
		return "locked out after repeated failures; a person must reset it"
	case !s.Available:
		return "unavailable; a person should check its power and its network"
	case s.Problem != "":
		return quoted(s.Problem)
	case s.Battery != nil && *s.Battery <= lowBattery:
		return fmt.Sprintf("battery at %g%%", *s.Battery)
	}
	return ""
}
