package agent

import (
	"context"
	"slices"

	"readback/agent/internal/grammar"
	"readback/agent/internal/reply"
)

// lastPress tells from the history when a button was last pressed.
func (a *Agent) lastPress(ctx context.Context, t *task, v reply.Voice, id string) []string {
	if a.opts.Records == nil {
		return nil
	}
	past, err := a.opts.Records.Past(ctx, t.caller, id, v.Now)
	if err != nil {
		return []string{v.Say("no_history")}
	}
	for _, event := range slices.Backward(past.Events) {
		if event.Press != "" {
			return []string{v.Say("last_press", v.Time(event.Time))}
		}
	}
	return []string{v.Say("no_press")}
}

// presses answers the one question about a button's past that has no state in it.
func (q *inquiry) presses(ctx context.Context) (Outcome, []string) {
	if q.Intent != grammar.WhenLast || q.When != nil || len(q.Devices) > 1 {
		return q.declines(string(grammar.CannotTell), q.voice.Names(q.Devices))
	}
	return Answered, q.lastPress(ctx, q.task, q.voice, q.Devices[0].ID)
}
