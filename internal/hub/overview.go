package hub

import (
	"cmp"
	"context"
	"slices"
	"time"

	"readback/devices"
	"readback/internal/automation"
	"readback/internal/words"
)

// Tone is how much something matters.
type Tone string

// The tones, from the worst.
const (
	Bad   Tone = "bad"
	Warn  Tone = "warn"
	Quiet Tone = "quiet"
	Good  Tone = "good"
)

// Overview is the house for a person to read: what is wrong, waiting, running or to come, in the caller's
// language, with only what the caller may see and do. It asks no device.
type Overview struct {
	Time time.Time `json:"time"`
	// Timezone is home.timezone, if the config has one. Offset is the home's from UTC now, in seconds.
	Timezone   string `json:"timezone,omitempty"`
	Offset     int    `json:"offset"`
	Fahrenheit bool   `json:"fahrenheit,omitempty"`
	// Tone and Say answer whether the house is all right.
	Tone Tone   `json:"tone"`
	Say  string `json:"say"`
	// Cards are what needs a person, the most urgent first.
	Cards  []Card  `json:"cards"`
	Glance []Group `json:"glance"`
	Rooms  []Room  `json:"rooms"`
	// Devices has those of which there is more to say than their status does.
	Devices  map[string]Remarks    `json:"devices"`
	Upcoming []automation.Upcoming `json:"upcoming"`
	Routines []automation.Standing `json:"routines"`
	// MayWrite is false for a caller who can only look.
	MayWrite bool `json:"may_write"`
}

// survey is the making of one overview.
type survey struct {
	*Hub
	caller devices.Caller
	say    words.Speaker
	list   []devices.Status
	byID   map[string]devices.Status
	alerts []devices.Alert
	news   news
}

// Speaker words things in the caller's language or else the home's, and names only what the caller sees.
func (h *Hub) Speaker(c devices.Caller) words.Speaker {
	now, _ := h.Engine.Now()
	language := cmp.Or(c.Language, h.Config().House.Language)
	return words.Speaker{Language: language, Fahrenheit: h.fahrenheit(), Now: now, Device: func(id string) devices.Device {
		s, _ := h.Engine.Device(c, id) // a hidden device has no name
		return s.Device
	}}
}

// Overview describes the house as it is now.
func (h *Hub) Overview(ctx context.Context, c devices.Caller) Overview {
	s := survey{Hub: h, caller: c, news: h.recent.read(ctx), byID: map[string]devices.Status{}}
	s.say, s.list, s.alerts = h.Speaker(c), h.Engine.Devices(c), h.Engine.Alerts(c)
	for _, status := range s.list {
		s.byID[status.ID] = status
	}
	o := Overview{
		Time: s.say.Now, Timezone: h.Config().Home.Timezone, Fahrenheit: s.say.Fahrenheit, MayWrite: !c.Rights.ReadOnly,
		Cards: s.cards(ctx), Glance: s.glance(), Rooms: s.rooms(), Devices: s.remarks(),
		Upcoming: h.Automation.Upcoming(c), Routines: h.Automation.Standings(c),
	}
	_, o.Offset = o.Time.Zone()
	o.Tone, o.Say = s.verdict(o)
	return o
}

// verdict says that all is well only if nothing is wrong, waiting, unknown or left open.
func (s survey) verdict(o Overview) (Tone, string) {
	needs := slices.DeleteFunc(slices.Clone(o.Cards), func(card Card) bool { return card.Tone == Quiet })
	group := func(tone Tone) int { return slices.IndexFunc(o.Glance, func(g Group) bool { return g.Tone == tone }) }
	needed := s.say.Counted(len(needs), "1 thing needs attention.", "{1} things need attention.", "有{1}件事需要处理。")
	switch {
	case len(needs) > 0 && needs[0].Tone == Bad:
		return Bad, needed
	case group(Bad) >= 0:
		return Bad, o.Glance[group(Bad)].Say
	case len(needs) > 0:
		return Warn, needed
	case group(Warn) >= 0:
		silent := len(o.Glance[group(Warn)].Devices)
		return Warn, s.say.Counted(silent, "1 device is not answering.", "{1} devices are not answering.", "有{1}个设备没有回应。")
	case slices.ContainsFunc(o.Glance, func(g Group) bool { return g.Kind != "lit" && g.Kind != "running" }):
		return Quiet, s.say.Say("There are no alerts.", "没有警报。")
	case len(s.list) < len(s.Config().House.Units):
		return Good, s.say.Say("All that you can see is well.", "你能看到的设备一切正常。")
	}
	return Good, s.say.Say("All is well.", "一切正常。")
}

// mayStart is false if the caller's rights would deny any write to the device but a stop.
func (s survey) mayStart(d devices.Device) bool {
	rights := s.caller.Rights
	return s.mayStop() && (rights.Covers(d) || rights.AskBeyond)
}

func (s survey) mayStop() bool { return !s.caller.Rights.ReadOnly && s.caller.Mode != devices.ModePlan }

// mayLift reports whether the caller is a person who may start all the devices. One that is unseen takes full rights.
func (s survey) mayLift(ids ...string) bool {
	rights := s.caller.Rights
	beyond := slices.ContainsFunc(ids, func(id string) bool {
		status, seen := s.byID[id]
		return !rights.Full() && (!seen || !rights.Covers(status.Device))
	})
	return s.caller.Role == devices.Person && !rights.ReadOnly && !beyond
}

func (s survey) administers() bool { return s.mayLift() && s.caller.Rights.Full() }
