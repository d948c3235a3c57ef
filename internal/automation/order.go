package automation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"readback/agent"
	"readback/devices"
	"readback/internal/automation/routine"
)

const (
	// longestBurst wakes the model even if the events never pause.
	longestBurst = time.Minute
	// firstRetry doubles up to lastRetry while an order cannot be carried out.
	firstRetry, lastRetry = time.Minute, time.Hour
	// skipBeforeSave bounds how many events a restart reads again for nothing.
	skipBeforeSave = 5000
)

// spentMark is older than every stop, so that starts under it need a person.
var spentMark = devices.Mark{Life: "earlier"}

// orderMemory is an order's place in the journal. Every event up to Cursor was
// of no concern to it, was handled, or is counted in Waking or Pending.
type orderMemory struct {
	Cursor  int64       `json:"cursor"`
	Pending digest      `json:"pending"`
	Waking  digest      `json:"waking"`
	Wakes   []time.Time `json:"wakes,omitempty"`
}

// order is a standing order at work. The manager's lock guards it.
type order struct {
	*routine.Order
	w *watcher
	orderMemory
	// reading is the event in hand, which Cursor passes only once it is judged.
	reading int64
	skipped int
	// first and last are when the pending events came, and wakes is Wakes on the monotonic clock.
	first, last time.Time
	wakes       []time.Time
	// began is when the pending events' work began, as far as starts are concerned.
	began      devices.Mark
	chain      []string
	retryAt    time.Time
	retryAfter time.Duration
	overBudget bool
	waking     sync.WaitGroup
}

// restore needs the lock.
func (o *order) restore(saved *orderMemory, lastEvent int64) {
	o.Cursor = lastEvent
	if saved != nil {
		o.orderMemory = *saved
		o.Cursor = min(saved.Cursor, lastEvent)
		o.Pending, o.Waking = saved.Waking.with(saved.Pending), digest{}
		o.first, o.last = time.Now(), time.Now()
	}
	if o.Pending.Count > 0 {
		o.began = spentMark
	}
	now, _ := o.w.m.Engine.Now()
	for _, wall := range o.Wakes {
		o.wakes = append(o.wakes, time.Now().Add(-max(now.Sub(wall), 0)))
	}
	o.w.cursor, o.reading = o.Cursor, o.Cursor
	if o.w.memory.Order = new(o.orderMemory); saved == nil || saved.Cursor != o.Cursor {
		o.store()
	}
}

// store needs the lock.
func (o *order) store() {
	o.skipped, o.w.memory.Order = 0, new(o.orderMemory)
	o.w.store(false)
}

// pass notes an event that is about to be judged.
func (o *order) pass(cursor int64) {
	o.w.m.mu.Lock()
	defer o.w.m.mu.Unlock()
	if o.skipped++; o.skipped > skipBeforeSave {
		o.store()
	}
	o.reading = cursor
}

func (o *order) add(f firing, chain []string) {
	o.w.m.mu.Lock()
	defer o.w.m.mu.Unlock()
	if o.last = time.Now(); o.Pending.Count == 0 {
		o.first, o.began, o.chain = o.last, o.w.m.Engine.Mark(), chain
	}
	if f.old || f.stopped {
		o.began = spentMark
	}
	o.Pending, o.Cursor = o.Pending.with(digestOf(f)), o.reading
	// The journal has the events, and nothing else has what the clock set off.
	if f.timed {
		o.store()
	}
}

// tend wakes the model once a burst is over, if the budget allows.
func (o *order) tend(ctx context.Context) {
	m := o.w.m
	m.mu.Lock()
	defer m.mu.Unlock()
	o.Cursor = max(o.Cursor, o.reading)
	settled := time.Since(o.last) >= o.Settle.Std() || time.Since(o.first) >= max(longestBurst, o.Settle.Std())
	if o.Pending.Count == 0 || o.Waking.Count > 0 || !settled || o.w.cursor < o.w.caughtUp || time.Now().Before(o.retryAt) {
		return
	}
	rate := o.Budget.Wakes
	for len(o.wakes) > 0 && time.Since(o.wakes[0]) >= rate.Window {
		o.wakes, o.Wakes = o.wakes[1:], o.Wakes[1:]
	}
	if len(o.wakes) >= rate.Count {
		if !o.overBudget {
			m.announce(fmt.Sprintf("The order %s has used its %s wake-ups. What happens meanwhile is kept for the next, in %s.",
				o.ID, rate, span(rate.Window-time.Since(o.wakes[0]))),
				m.say("The standing order {1} has been woken as often as it may be. What happens meanwhile is kept for later.", "常驻指令{1}的唤醒次数已用完，这期间发生的事会留到下一次处理。", strings.ReplaceAll(o.ID, "_", " ")))
		}
		o.overBudget = true
		return
	}
	c, err := o.caller()
	if err != nil {
		o.putOff(err)
		return
	}
	now, _ := m.Engine.Now()
	o.wakes, o.Wakes, o.overBudget = append(o.wakes, time.Now()), append(slices.Clone(o.Wakes), now), false
	// Starts need a person once the news is stale: nothing irreversible is done late.
	if c.Began = o.began; time.Since(o.first) > 2*max(longestBurst, o.Settle.Std()) {
		c.Began = spentMark
	}
	o.Waking, o.Pending = o.Pending, digest{}
	m.chains[o.ID] = append(slices.Clone(o.chain), o.ID)
	o.store()
	text := o.Waking.prompt(o.Order, now.Location())
	o.waking.Go(func() { o.wake(ctx, c, text) })
}

func (o *order) caller() (devices.Caller, error) {
	m := o.w.m
	c, found := m.Tokens.ByName(o.Token)
	switch {
	case !found:
		return c, fmt.Errorf("there is no token %s; make it with: gateway token create %s", o.Token, o.Token)
	case c.Role != devices.Agent:
		return c, fmt.Errorf("the token %s is a person's, and an order needs an agent's", o.Token)
	case !m.sees(c, o.Mentions):
		return c, fmt.Errorf("the token %s does not see every device of the order's triggers", o.Token)
	}
	return onBehalfOf(o.ID, c).InMode(o.Mode)
}

// putOff needs the lock.
func (o *order) putOff(err error) {
	if o.retryAfter == 0 {
		o.w.m.announce(fmt.Sprintf("The order %s cannot be carried out: %v. Its events are kept, and it tries again.", o.ID, err),
			o.w.m.say("The standing order {1} cannot be carried out just now. I will try again. Check its token and the model.", "常驻指令{1}暂时无法执行，稍后会再试。请检查它的令牌和模型。", strings.ReplaceAll(o.ID, "_", " ")))
	}
	o.retryAfter = min(cmp.Or(2*o.retryAfter, firstRetry), lastRetry)
	o.retryAt = time.Now().Add(o.retryAfter)
}

func (o *order) wake(ctx context.Context, c devices.Caller, text string) {
	m := o.w.m
	result, err := m.Wake(ctx, c, agent.Ask{Text: text, Instruction: o.Instruction, Engine: agent.Model, Budget: &o.Budget.Budget})
	if err == nil && result.ModelError != "" && len(result.Writes) == 0 {
		err = errors.New(result.ModelError)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case ctx.Err() != nil || !m.Engine.Ready():
		return // the events stay in Waking, for whoever comes next
	case err != nil:
		o.Pending, o.began = o.Waking.with(o.Pending), spentMark
		if result.Usage.Tokens == 0 {
			o.wakes, o.Wakes = o.wakes[:len(o.wakes)-1], o.Wakes[:len(o.Wakes)-1]
		}
		o.putOff(err)
	default:
		o.retryAfter = 0
		o.report(c, result)
	}
	o.Waking = digest{}
	o.store()
}

// report tells a person of a wake-up that went wrong, and of each one whose model has no notify of its own.
func (o *order) report(c devices.Caller, result agent.Result) {
	mute := c.Rights.ReadOnly || c.Mode == devices.ModePlan
	if !mute && !slices.Contains([]agent.Outcome{agent.Failed, agent.Partial, agent.Question}, result.Outcome) {
		return
	}
	message := fmt.Sprintf("The order %s ended as %s: %s", o.ID, result.Outcome, result.Reply)
	if result.Comment != "" {
		message += fmt.Sprintf(" The model says, unverified: %q", result.Comment)
	}
	o.w.m.tell(message)
}
