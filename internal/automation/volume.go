package automation

import (
	"context"
	"fmt"
	"math"
	"time"

	"readback/devices"
	"readback/internal/automation/routine"
	"readback/internal/clock"
	"readback/safety"
)

// meterPatience is how long water may run while its meter says nothing.
const meterPatience = 2 * time.Minute

// gauge counts the litres that a meter has seen: by its total, or else by its rate.
type gauge struct {
	meter  string
	litres float64
	last   devices.State
	// lastAt is when the last reading was taken, and heardAt when the meter had given it.
	lastAt, heardAt time.Time
}

// take adds a reading, and reports whether it was one.
func (g *gauge) take(s devices.Status, known bool) bool {
	counted := devices.Measured
	if s.Has(devices.Total) {
		counted = devices.Total
	}
	if !known || s.State[counted].IsZero() {
		return false
	}
	switch now, before := s.State[counted].Number(), g.last[counted].Number(); {
	case g.last == nil:
	case counted == devices.Measured:
		g.litres += max(before, 0) * time.Since(g.lastAt).Minutes()
	case now >= before:
		g.litres += now - before
	default:
		g.litres += max(now, 0) // its counter has begun anew
	}
	g.last, g.lastAt, g.heardAt = s.State, time.Now(), s.Time
	return true
}

func (r *run) meterSilent(g *gauge) failure {
	return r.about(g.meter, "{1} gives no reading, so the water cannot be measured", "{1} does not answer, so I cannot measure the water.", "{1}没有回应，无法计量水量。")
}

// pour follows a run until its litres have flowed, and then shuts it. Early is true if something else has stopped it.
func (r *run) pour(ctx context.Context, w *routine.Write, receipt devices.Receipt, g *gauge) (early bool, err error) {
	r.markIdle()
	for began := time.Now(); ctx.Err() == nil; {
		_ = clock.Sleep(ctx, tick) // the loop notices the end
		g.take(r.m.reading(ctx, g.meter))
		s, err := r.m.Engine.Device(r.Caller, w.Device)
		running, _ := s.Running(s.State.With(s.Wanted))
		wall, _ := r.m.Engine.Now()
		switch {
		case err != nil:
			return false, r.leftConfig(w.Device)
		case g.litres >= w.Volume.Litres:
			return false, r.shutAfter(ctx, s.Device, g)
		case !running:
			return receipt.Until.Sub(wall) > slack, r.tooLittle(w, g)
		case time.Since(began) > meterPatience && wall.Sub(g.heardAt) > meterPatience:
			return false, r.meterSilent(g) // whatever follows a failure shuts it first
		}
	}
	return false, context.Cause(ctx)
}

func (r *run) shutAfter(ctx context.Context, d devices.Device, g *gauge) error {
	stop := &routine.Write{Request: devices.Request{Device: d.ID, Set: d.Off()}, Move: safety.Stop, Off: true}
	receipt, err := r.send(ctx, r.Caller, stop, stop.Request, d)
	if err != nil || !receipt.Settled() {
		return failure{r.quote(d.Name) + " has not confirmed that it is off again", r.mayStillRun(d.ID)}
	}
	r.change(func() {
		r.Story.say(fmt.Sprintf("%s gave %.0f L, then confirmed the shut-off.", r.quote(d.Name), g.litres))
	})
	return nil
}

func (r *run) tooLittle(w *routine.Write, g *gauge) failure {
	got, asked := fmt.Sprint(math.Floor(g.litres)), fmt.Sprint(w.Volume.Litres)
	return r.about(w.Device, "{1} was stopped after "+got+" L of "+asked+" L",
		"{1} was stopped after only "+got+" of "+asked+" litres.", "{1}原定放水"+asked+"升，只放了"+got+"升就停了。")
}
