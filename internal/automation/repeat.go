package automation

import (
	"context"
	"fmt"
	"slices"
	"time"

	"readback/agent"
	"readback/devices"
	"readback/internal/automation/routine"
)

// keptSkips bounds the skipped runs that one schedule remembers.
const keptSkips = 32

// Sun implements agent.Planner.
func (m *Manager) Sun(event string, after time.Time) time.Time {
	return m.nextOf(agent.Recurrence{At: event}, after)
}

// nextOf is zero if the rule does not fit the home, as a sunset does not without a place.
func (m *Manager) nextOf(rule agent.Recurrence, after time.Time) time.Time {
	return nextIn(m.Library().Home, rule, after)
}

func nextIn(home routine.Home, rule agent.Recurrence, after time.Time) time.Time {
	t, err := home.Schedule(rule.At, rule.Days)
	if err != nil {
		return time.Time{}
	}
	return t.Next(after)
}

// Repeat implements agent.Planner. A repeating order is a delay that stays, and goes by the wall clock.
func (m *Manager) Repeat(c devices.Caller, rule agent.Recurrence, sentence string, writes []devices.Request) (time.Time, error) {
	now, trusted := m.Engine.Now()
	first := m.nextOf(rule, now)
	switch {
	case !c.IsPerson():
		return first, devices.Errorf(devices.ErrForbidden, "only a person can save a repeating order")
	case !trusted || first.IsZero():
		return first, devices.Errorf(devices.ErrInvalid, "the gateway cannot tell when %s is", rule.At)
	}
	d, err := m.newDelay(c, min(first.Sub(now), longestDelay), sentence, writes)
	if err != nil {
		return first, err
	}
	d.Every, d.Wall = &rule, first
	return first, m.admitDelay(c, d)
}

// repeat runs a repeating order at each of its times. It never runs late, and never twice for one time.
func (m *Manager) repeat(ctx context.Context, d *delay, wait time.Duration) {
	for {
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return
		}
		wait = m.keepRepeat(ctx, d)
	}
}

// keepRepeat deals with a run that is due, and says when to look again.
func (m *Manager) keepRepeat(ctx context.Context, d *delay) time.Duration {
	now, trusted := m.Engine.Now()
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case ctx.Err() != nil || !trusted:
		return tick
	case now.Before(d.Wall):
		return min(d.Wall.Sub(now), onTime/2)
	}
	due, next := d.Wall, nextIn(m.library.Home, *d.Every, now)
	if _, valid := m.Tokens.Authorize(d.Caller); !valid || next.IsZero() {
		m.dropDelay(d)
		m.announce(fmt.Sprintf("The repeating order %q has ended, since its token or its time no longer holds.", d.Sentence),
			m.say("“{1}” is no longer repeated, since its access or its time no longer holds. Say it again if you still want it.", "“{1}”的权限或时间已经失效，不再重复执行。如果还需要，请重新说一次。", d.Sentence))
		return tick
	}
	// This is on record before the run begins, so no crash can repeat it.
	d.Wall = next
	save(m, delayKey+d.ID, d, true)
	switch {
	case slices.ContainsFunc(d.Skipped, due.Equal):
	case now.Sub(due) > onTime:
		m.announce(fmt.Sprintf("The repeating order %q missed a run while the gateway was down or its clock was wrong. Nothing is made up.", d.Sentence),
			m.say("“{1}” was missed while I was down or my clock was wrong. I have not made it up.", "网关停机或时钟不准，“{1}”错过了一次，没有补做。", d.Sentence))
	default:
		run := *d
		run.Caller.Began, run.Caller.Task = m.Engine.Mark(), "" // each run is a new request
		m.runDelay(&run)
	}
	return tick
}

func withSkip(skipped []time.Time, due time.Time) []time.Time {
	return append(slices.Clone(skipped[max(len(skipped)-keptSkips+1, 0):]), due)
}

// unskipped is the first time that next gives and nobody has skipped.
func unskipped(next func(time.Time) time.Time, after time.Time, skipped []time.Time) time.Time {
	due := next(after)
	for !due.IsZero() && slices.ContainsFunc(skipped, due.Equal) {
		due = next(due)
	}
	return due
}

// nextRun is zero for a delay that is due by then. It needs the lock.
func (m *Manager) nextRun(d *delay, after time.Time) time.Time {
	if d.Every != nil {
		return unskipped(func(t time.Time) time.Time { return nextIn(m.library.Home, *d.Every, t) }, after, d.Skipped)
	}
	now, _ := m.Engine.Now()
	left, _ := m.left(d)
	if due := now.Add(max(left, 0)); !due.Before(after) {
		return due.Round(time.Second)
	}
	return time.Time{}
}
