package hub

import (
	"slices"
	"strings"
	"time"

	"readback/devices"
	"readback/reconcile"
	"readback/safety"
)

// For how long a write that went wrong is remarked on: at most, if nothing tells when its cause has gone,
// and so that it can be read although the device has spoken again at once.
const noteLasts, briefNoteLasts, leastNoteLasts = 10 * time.Minute, 30 * time.Second, 3 * time.Second

// Group is the devices that are in one state that matters.
type Group struct {
	// Kind is danger, unreachable, unpowered, unconfirmed, off, unlocked, open, running or lit.
	Kind    string   `json:"kind"`
	Tone    Tone     `json:"tone"`
	Label   string   `json:"label"`
	Say     string   `json:"say"`
	Devices []string `json:"devices"`
}

// Room sums up an area, which is empty for the devices that have none.
type Room struct {
	Area string `json:"area"`
	Say  string `json:"say,omitempty"`
	// SwitchOff and Close are what "all off" means here, while any of it runs. They have nothing essential or undecided.
	SwitchOff []string `json:"switch_off,omitempty"`
	Close     []string `json:"close,omitempty"`
}

// Remarks are what a device's status does not tell.
type Remarks struct {
	// Guarded is true if its starts are limited, and NoStart if the caller may at most stop it.
	Guarded bool `json:"guarded,omitempty"`
	NoStart bool `json:"no_start,omitempty"`
	Held    bool `json:"held,omitempty"`
	// MayHold is true for a guarded device that the caller may put on hold.
	MayHold bool `json:"may_hold,omitempty"`
	// Press is a button's last.
	Press string `json:"press,omitempty"`
	// Doubt is said of a device that answers, and whose word cannot be taken.
	Doubt string `json:"doubt,omitempty"`
	// Note is a write that waits or went wrong, for as long as its cause stands.
	Note *devices.Receipt `json:"note,omitempty"`
}

type grouping struct {
	kind             string
	tone             Tone
	english, chinese string
	has              func(devices.Status) bool
}

// groupings are in the order in which they matter. A last word that it is open counts, even from a device that has gone quiet.
var groupings = []grouping{
	{"danger", Bad, "sensing danger", "检测到危险", func(s devices.Status) bool {
		return senses(s, "smoke", "gas", "co", "carbon_monoxide", "leak")
	}},
	{"unreachable", Warn, "not answering", "没有回应", func(s devices.Status) bool { return isUnreachable(s) && !s.OftenUnpowered }},
	{"unpowered", Quiet, "without power or out of reach", "断电或联系不上", func(s devices.Status) bool { return isUnreachable(s) && s.OftenUnpowered }},
	{"unconfirmed", Quiet, "not confirmed", "状态未确认", func(s devices.Status) bool {
		return s.Available && !s.Evidence.Verifies() && s.Kind != devices.Button && !s.Traits.OneWay
	}},
	{"off", Quiet, "essential but off", "必需但关着", devices.Status.CutOff},
	{"unlocked", Quiet, "unlocked", "没锁", func(s devices.Status) bool { return s.State[devices.Locked] == devices.Bool(false) }},
	{"open", Quiet, "open", "开着", isOpen},
	{"running", Quiet, "running", "在运行", func(s devices.Status) bool {
		return s.Moving || (s.State[devices.On].Bool() && s.Kind != devices.Light && !s.Essential && !s.Kept)
	}},
	{"lit", Quiet, "lights on", "灯亮着", func(s devices.Status) bool { return s.Kind == devices.Light && s.State[devices.On].Bool() }},
}

func senses(s devices.Status, classes ...string) bool {
	return s.State[devices.Measured].Bool() && slices.Contains(classes, s.Class)
}

// isUnreachable leaves out what has nothing to say until it is used.
func isUnreachable(s devices.Status) bool {
	speaksRarely := s.Kind == devices.Button || s.Traits.OneWay || s.Traits.Sleepy
	return !s.Available && (!speaksRarely || s.Problem != "")
}

// isOpen leaves out blinds and the water main, which are open all day.
func isOpen(s devices.Status) bool {
	if s.Kind == devices.Cover {
		return (s.IsDoor() || s.Class == "window") && s.State[devices.Position].Number() > 0
	}
	return (s.State[devices.Open].Bool() && !s.Essential) || senses(s, "door", "window", "garage", "gate", "contact")
}

func idsWhere(list []devices.Status, test func(devices.Status) bool) (ids []string) {
	for _, status := range list {
		if test(status) {
			ids = append(ids, status.ID)
		}
	}
	return ids
}

func (s survey) groups(list []devices.Status) []Group {
	groups := []Group{}
	for _, g := range groupings {
		if ids := idsWhere(list, g.has); len(ids) > 0 {
			label := s.say.Counted(len(ids), "1 "+strings.Replace(g.english, "lights", "light", 1), "{1} "+g.english, "{1}个"+g.chinese)
			say := s.say.Join(s.say.Say(g.english+": {1}.", g.chinese+"：{1}。", s.say.Names(ids)))
			unproven := idsWhere(list, func(status devices.Status) bool { return g.has(status) && !isProven(status) })
			if len(unproven) > 0 && slices.Contains([]string{"danger", "off", "unlocked", "open", "running", "lit"}, g.kind) {
				say = s.say.Join(say, s.say.Say("Only by its last word: {1}.", "仅凭上次的报告：{1}。", s.say.Names(unproven)))
			}
			groups = append(groups, Group{g.kind, g.tone, label, say, ids})
		}
	}
	return groups
}

func (s survey) glance() []Group { return s.groups(s.list) }

func (s survey) rooms() []Room {
	rooms, byArea := []Room{}, map[string][]devices.Status{}
	for _, status := range s.list {
		if byArea[status.Area] == nil {
			rooms = append(rooms, Room{Area: status.Area})
		}
		byArea[status.Area] = append(byArea[status.Area], status)
	}
	for i := range rooms {
		room, list := &rooms[i], byArea[rooms[i].Area]
		for n, group := range s.groups(list) {
			if n > 0 {
				room.Say += " · "
			}
			room.Say += group.Label
		}
		if slices.ContainsFunc(list, func(status devices.Status) bool { return s.goesOff(status) && runs(status) }) {
			room.SwitchOff = idsWhere(list, func(status devices.Status) bool { return s.goesOff(status) && status.Kind != devices.Valve })
			room.Close = idsWhere(list, func(status devices.Status) bool { return s.goesOff(status) && status.Kind == devices.Valve })
		}
	}
	return rooms
}

// isProven does not ask for Fresh, as the agent's finish gate does: an overview asks no device, so nothing in it is.
func isProven(status devices.Status) bool { return status.Available && status.Evidence.Verifies() }

func runs(status devices.Status) bool { return status.State[status.Kind.Power()].Bool() }

// goesOff reports whether switching its room off writes to the device, which it does unless that is proven off.
func (s survey) goesOff(status devices.Status) bool {
	inGroups := status.Kind.Power() != "" && devices.Group{Kind: status.Kind}.Includes(status.Device)
	provenOff := isProven(status) && !runs(status)
	return inGroups && !provenOff && s.mayStop()
}

func (s survey) remarks() map[string]Remarks {
	guarded, held, waiting := map[string]bool{}, map[string]bool{}, map[string]devices.Receipt{}
	for _, unit := range s.Config().House.Units {
		guarded[unit.Device.ID] = safety.Guarded(unit.Device, unit.Limits)
	}
	for _, hold := range s.Engine.Holds(s.caller) {
		for _, id := range hold.Devices {
			held[id] = true
		}
	}
	for _, r := range s.Engine.Approvals(s.caller) {
		waiting[r.Device] = r
	}
	all := map[string]Remarks{}
	for _, status := range s.list {
		id := status.ID
		remarks := Remarks{Guarded: guarded[id], NoStart: !s.mayStart(status.Device), Held: held[id]}
		remarks.MayHold = guarded[id] && !s.caller.Rights.ReadOnly && (!status.Essential || s.mayLift(id))
		if press, pressed := s.news.presses[id]; pressed {
			remarks.Press = s.say.Press(press.Press, press.Time)
		}
		if status.Available && status.Problem != "" {
			remarks.Doubt = s.say.Doubt(id)
		}
		remarks.Note = s.noteOn(status)
		if r, waits := waiting[id]; waits && remarks.Note == nil {
			remarks.Note = s.shown(r)
		}
		if remarks != (Remarks{}) {
			all[id] = remarks
		}
	}
	return all
}

// noteOn forgets a mishap whose cause has gone, so that a new cause does not bring it back.
func (s survey) noteOn(status devices.Status) *devices.Receipt {
	r, went := s.news.troubles[status.ID]
	if !went {
		return nil
	}
	if !s.stillMatters(r, status) {
		s.recent.forget(r.Receipt)
		return nil
	}
	return s.shown(r.Receipt)
}

func (s survey) shown(r devices.Receipt) *devices.Receipt {
	notice, _ := s.Engine.Show(s.caller, reconcile.Notice{Receipt: &r})
	return notice.Receipt
}

// passingRules deny a write for who asked or when, so that nothing in the house tells when their note is stale.
var passingRules = []string{
	"", safety.RuleRights, safety.RulePerson, safety.RuleApproval, safety.RuleMoving, safety.RulePosition,
	safety.RuleConfig, safety.RuleUnwanted, safety.RuleBusy,
}

// stillMatters reports whether what made a write go wrong is still so.
func (s survey) stillMatters(r mishap, status devices.Status) bool {
	age := s.say.Now.Sub(r.ended)
	switch {
	case age > noteLasts:
		return false
	case r.Outcome == devices.Denied && slices.Contains(passingRules, r.Rule):
		return age < briefNoteLasts
	case r.Outcome == devices.Denied && r.Rule != safety.RuleFreshRead:
		return s.Engine.StillDenied(r.Receipt)
	case r.Outcome == devices.Failed:
		target, err := status.Target(r.Set)
		reached := err == nil && len(r.Set) > 0 && status.Matches(target, status.State)
		return !reached || !status.Evidence.Verifies() || status.Wanted != nil
	}
	return age < leastNoteLasts || !s.heardSince(r)
}

// heardSince reports whether all that a write lacked a word from has spoken since.
func (s survey) heardSince(r mishap) bool {
	ids := []string{r.Device}
	if r.Facts != nil {
		ids = append(ids, r.Facts.Devices...)
	}
	return !slices.ContainsFunc(ids, func(id string) bool {
		status := s.byID[id]
		return !isProven(status) || !status.Time.After(r.ended) || status.Kind == devices.Dispenser
	})
}
