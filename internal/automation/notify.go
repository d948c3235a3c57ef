package automation

import (
	"context"
	"strings"
	"time"

	"readback/devices"
	"readback/internal/automation/routine"
	"readback/internal/parallel"
	"readback/internal/plaintext"
	"readback/internal/words"
	"readback/reconcile"
)

// alarmPatience is how long an alarm waits for the readings that it shows.
const alarmPatience = time.Second

// notify sends a step's text, followed by fresh readings in the home's language.
func (r *run) notify(ctx context.Context, s *routine.Step) error {
	send := r.m.Engine.Announce
	if s.Alarm {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, alarmPatience)
		defer cancel()
		send = r.m.Engine.Alarm
	}
	c := r.Caller
	c.Language = ""
	speaker := r.m.speaker(c)
	shown := parallel.Map(s.Show, func(id string) string { return r.m.show(ctx, speaker, id, s.OnlyOpen) })
	readings := speaker.Join(shown...)
	if s.OnlyOpen && readings == "" {
		return nil
	}
	text := plaintext.Shorten(strings.TrimSpace(s.Notify+" "+readings), reconcile.MaxNotice)
	if readings != "" {
		r.change(func() { r.Story.mention(text) })
	}
	return send(devices.Caller{Name: r.Name}, text, text)
}

// show words one device's reading. A device that does not answer is never left out.
func (m *Manager) show(ctx context.Context, speaker words.Speaker, id string, onlyOpen bool) string {
	s, known := m.reading(ctx, id)
	open, _ := routine.Open(s.Device)
	isOpen, tells := open.Test(s.Device, s.State)
	switch {
	case !known || len(s.State) == 0 || (onlyOpen && !tells):
		return speaker.Say("I cannot tell how {1} is.", "无法确认{1}的状态。", speaker.Name(id))
	case onlyOpen && !isOpen && !s.Moving:
		return ""
	}
	return speaker.Say("{1} is {2}.", "{1}：{2}。", speaker.Name(id), speaker.State(id, whenOff(s.Device, s.State)))
}
