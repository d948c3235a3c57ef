// Package tree shows the house as plain text files. It is given only what the caller may see,
// and no wiring, so it has no secret to leak.
package tree

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	"readback/devices"
	"readback/internal/automation/routine"
	"readback/reconcile"
	"readback/safety"
)

// House is what one caller may see.
type House struct {
	Now     time.Time
	Devices []devices.Status
	Limits  map[string]safety.Limits
	Budgets []safety.SharedBudget
	Trips   []reconcile.TripStatus
	Holds   []reconcile.Hold
	Health  reconcile.Health
	Alerts  []devices.Alert
	// Events and Writes are newest first. HistoryProblem says why they may be incomplete.
	Events         []devices.Event
	Writes         []devices.Receipt
	HistoryProblem string
	// MoreEvents and MoreWrites are true if older ones may have been left out.
	MoreEvents, MoreWrites bool

	Routines []*routine.Routine
	Orders   []*routine.Order
	Skills   []*routine.Skill
	// Triggers has one line for each trigger and delay.
	Triggers []string
	Notes    string
}

// Tree is the files' texts by their paths.
type Tree map[string]string

// Build writes the files.
func Build(h House) Tree {
	t := Tree{
		"limits.md":          h.limits(),
		"alerts.md":          document("Alerts", lines(h.Alerts, func(a devices.Alert) string { return "- " + h.time(a.Time) + " " + a.Message })),
		"triggers.md":        document("Triggers and delays", lines(h.Triggers, bullet)),
		"history/events.txt": h.history("Verified changes, newest first", lines(h.Events, h.event), h.MoreEvents),
		"history/writes.txt": h.history("Writes, newest first", lines(h.Writes, h.write), h.MoreWrites),
	}
	rooms := map[string][]devices.Status{}
	for _, s := range h.Devices {
		rooms[slug(s.Area)] = append(rooms[slug(s.Area)], s)
	}
	for name, room := range rooms {
		t["rooms/"+name+".md"] = document(cmp.Or(room[0].Area, "In no room"), lines(room, h.device))
	}
	for _, r := range h.Routines {
		t["routines/"+r.ID+".yaml"] = r.Source
	}
	for _, o := range h.Orders {
		t["orders/"+o.ID+".yaml"] = o.Source
	}
	for _, s := range h.Skills {
		t["skills/"+s.ID+".md"] = s.Text
	}
	if h.Notes != "" {
		t["notes.md"] = h.Notes
	}
	return t
}

// Paths lists the files in order.
func (t Tree) Paths() []string { return slices.Sorted(maps.Keys(t)) }

// slug makes a file's name of any room's.
func slug(area string) string {
	words := strings.FieldsFunc(strings.ToLower(area), func(r rune) bool { return !unicode.In(r, unicode.L, unicode.M, unicode.N) })
	name := []rune(strings.Join(words, "-"))
	return cmp.Or(string(name[:min(len(name), 50)]), "no-room")
}

// oneLine keeps a name or a message from posing as further lines.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}

func lines[T any](items []T, line func(T) string) string {
	var text strings.Builder
	for _, item := range items {
		text.WriteString(oneLine(line(item)) + "\n")
	}
	return text.String()
}

func bullet(text string) string { return "- " + text }

func document(title, body string) string {
	return "# " + oneLine(title) + "\n\n" + cmp.Or(body, "None.\n")
}

// cutNote stands in a file that lacks its older lines, and in every search that covers such a file.
const cutNote = "Only the latest entries are here. For older ones, ask for a device's history (the tool get_history)."

func (h House) history(title, body string, cut bool) string {
	if cut {
		body = cutNote + "\n" + body
	}
	if h.HistoryProblem != "" {
		body = "The history cannot be read: " + oneLine(h.HistoryProblem) + "\n" + body
	}
	return document(title, body)
}

func (h House) time(t time.Time) string { return t.In(h.Now.Location()).Format(time.RFC3339) }

func (h House) device(s devices.Status) string {
	what := strings.Join(strings.Fields(fmt.Sprint(s.Class, " ", s.Kind)), " ") + ", " + string(s.Risk)
	if s.Essential {
		what += ", essential"
	}
	line := fmt.Sprintf("- %s %q (%s): %s", s.ID, strings.Join(append([]string{s.Name}, s.Aliases...), " / "), what, cmp.Or(s.State.String(), "no reading"))
	if !s.Time.IsZero() {
		line += fmt.Sprintf("; %s at %s", s.Evidence, h.time(s.Time))
	}
	if !s.Until.IsZero() {
		line += "; on until " + h.time(s.Until)
	}
	if !s.Available {
		line += "; unavailable"
	}
	if s.LockedOut {
		line += "; locked out"
	}
	return line
}

func (h House) event(e devices.Event) string {
	line := fmt.Sprintf("%s seq %d %s", h.time(e.Time), e.Seq, e.Device)
	if e.Press != "" {
		line += " press: " + e.Press
	}
	for _, name := range slices.Sorted(maps.Keys(e.Changes)) {
		line += fmt.Sprintf(" %s: %s -> %s", name, e.Changes[name].From, e.Changes[name].To)
	}
	return line + " (" + string(e.Cause) + ")"
}

func (h House) write(r devices.Receipt) string {
	return strings.TrimSuffix(fmt.Sprintf("%s %s %s %s by %s, %s: %s", h.time(r.Time), r.ID, r.Device, r.Request(), r.By, r.Outcome, r.Reason), ": ")
}
