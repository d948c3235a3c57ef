package hub

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"readback/agent"
	"readback/devices"
	"readback/internal/meter"
)

// The bounds of what one answer reads.
const (
	MaxUsageDays    = 31
	MaxClimateHours = 7 * 24
	maxMeters       = 32
	climatePoints   = 240
	// briefGap is too short to spoil a day's figure.
	briefGap = 5 * time.Minute
)

// Usage is what one meter has counted, day by day in the home's time zone.
type Usage struct {
	Device string     `json:"device"`
	Kind   meter.Kind `json:"kind"`
	Unit   string     `json:"unit"`
	// Days are oldest first, and end with today. Those before the history begins are left out.
	Days []Day  `json:"days"`
	Say  string `json:"say"`
}

// Day is one day of a meter.
type Day struct {
	Begins time.Time `json:"begins"`
	Label  string    `json:"label"`
	Amount float64   `json:"amount"`
	// Partial is true if the record has a gap in that day. What was used in a gap counts for the day on which it ended.
	Partial bool `json:"partial,omitempty"`
}

// Usage sums up the first meters that the caller sees, or only one, over so many days.
func (h *Hub) Usage(ctx context.Context, c devices.Caller, device string, days int) ([]Usage, error) {
	say, list := h.Speaker(c), []Usage{}
	midnight := func(ago int) time.Time {
		return time.Date(say.Now.Year(), say.Now.Month(), say.Now.Day()-ago, 0, 0, 0, 0, say.Now.Location())
	}
	for _, status := range h.Engine.Devices(c) {
		spec, _ := status.Spec(devices.Total)
		usage := Usage{Device: status.ID, Kind: meter.KindOf(status.Device), Unit: spec.Unit, Days: []Day{}}
		if usage.Kind == "" || cmp.Or(device, status.ID) != status.ID || len(list) == maxMeters {
			continue
		}
		past, err := records{h}.Past(ctx, c, status.ID, midnight(days-1))
		if err != nil {
			return nil, err
		}
		var sum float64
		for ago := days - 1; ago >= 0; ago-- {
			if from, to := midnight(ago), midnight(ago-1); to.After(past.Begins) {
				amount := meter.Counted(past.Events, func(t time.Time) bool { return !t.Before(from) && t.Before(to) })
				day := Day{from, say.Day(from), math.Round(amount*1000) / 1000, hasGap(past, from, to, say.Now)}
				usage.Days, sum = append(usage.Days, day), sum+day.Amount
			}
		}
		since := slices.MaxFunc([]time.Time{past.Begins, midnight(days - 1)}, time.Time.Compare)
		usage.Say = say.Say("{1} since {2}.", "从{2}起共{1}。", say.Amount(sum, spec.Unit), say.Time(since))
		list = append(list, usage)
	}
	return list, nil
}

func hasGap(past agent.Past, from, to, now time.Time) bool {
	return past.Begins.After(from) || slices.ContainsFunc(past.Gaps, func(gap agent.Gap) bool {
		end := cmp.Or(gap.To, now)
		return gap.From.Before(to) && end.After(from) && end.Sub(gap.From) > briefGap
	})
}

// Climate is a room's temperature against its target, at even steps up to now.
type Climate struct {
	Device string   `json:"device"`
	Points []Sample `json:"points"`
}

// Sample is in the unit of the device's properties. It lacks what was not known then.
type Sample struct {
	Time        time.Time     `json:"time"`
	Temperature devices.Value `json:"temperature,omitzero"`
	Target      devices.Value `json:"target,omitzero"`
}

// Climate follows a thermostat over so many hours, or from where its history begins.
func (h *Hub) Climate(ctx context.Context, c devices.Caller, device string, hours int) (Climate, error) {
	status, err := h.Engine.Device(c, device)
	if err != nil {
		return Climate{}, err
	}
	if status.Kind != devices.Thermostat {
		return Climate{}, devices.Errorf(devices.ErrInvalid, "%s is not a thermostat", status.ID)
	}
	now, _ := h.Engine.Now()
	from := now.Add(-time.Duration(hours) * time.Hour)
	past, err := records{h}.Past(ctx, c, status.ID, from)
	if err != nil {
		return Climate{}, err
	}
	if past.Begins.After(from) {
		from = past.Begins
	}
	// Going back from the present state, each event tells what was so before it.
	climate, state, events := Climate{status.ID, make([]Sample, climatePoints)}, status.State, past.Events
	step := now.Sub(from) / (climatePoints - 1)
	for i := climatePoints - 1; i >= 0; i-- {
		at := now.Add(-step * time.Duration(climatePoints-1-i))
		for ; len(events) > 0 && events[len(events)-1].Time.After(at); events = events[:len(events)-1] {
			for name, change := range events[len(events)-1].Changes {
				state = state.With(devices.State{name: change.From})
			}
		}
		climate.Points[i].Time = at
		inGap := func(gap agent.Gap) bool { return !at.Before(gap.From) && (gap.To.IsZero() || at.Before(gap.To)) }
		if !slices.ContainsFunc(past.Gaps, inGap) {
			climate.Points[i] = Sample{at, state[devices.Temperature], state[devices.Target]}
		}
	}
	return climate, nil
}
