package automation

import (
	"context"
	"time"

	"readback/devices"
	"readback/internal/clock"
	"readback/safety"
)

const (
	putBackKey = "routine/putback/"
	// An owed put-back is tried this often, and given up when what it would put back is this old.
	putBackEvery, putBackWithin = time.Minute, 24 * time.Hour
)

// owedPutBack is a restore that its run could not verify. It outlasts the run, and a restart.
type owedPutBack struct {
	found
	Caller devices.Caller `json:"caller"`
	Since  time.Time      `json:"since"`
}

func (r *run) owePutBack(id string, f found) {
	was := r.speaker.State(id, f.Before)
	r.fail(r.about(id, "{1} could not be put back to "+f.Before.String()+"; the gateway keeps trying",
		"{1} has not confirmed that it is "+was+" again. I keep trying for a day.", "{1}没有确认恢复为"+was+"，我会在一天内继续尝试。"))
	now, _ := r.m.Engine.Now()
	r.change(func() {
		owed := &owedPutBack{f, r.Caller, now}
		r.m.putBacks[id] = owed
		save(r.m, putBackKey+id, owed, true)
		r.m.spawn(func() { r.m.pursuePutBack(id, owed) })
	})
}

// dropPutBack needs the lock.
func (m *Manager) dropPutBack(id string) {
	if m.putBacks[id] != nil {
		delete(m.putBacks, id)
		m.forget(putBackKey + id)
	}
}

func (m *Manager) pursuePutBack(id string, owed *owedPutBack) {
	stands := func() bool {
		m.mu.Lock()
		defer m.mu.Unlock()
		return m.putBacks[id] == owed
	}
	for clock.Sleep(m.work, putBackEvery) == nil && stands() {
		if m.tryPutBack(m.work, id, owed) {
			m.mu.Lock()
			if m.putBacks[id] == owed {
				m.dropPutBack(id)
			}
			m.mu.Unlock()
		}
	}
}

// tryPutBack reports whether nothing is owed any longer.
func (m *Manager) tryPutBack(ctx context.Context, id string, owed *owedPutBack) bool {
	now, _ := m.Engine.Now()
	c, valid := m.Tokens.Authorize(owed.Caller)
	w, err := m.Library().Home.NewWrite(devices.Request{Device: id, Set: owed.Before})
	if !valid || err != nil || w.Move != safety.Ordinary || now.Sub(owed.Since) > putBackWithin {
		return true
	}
	s, belief := m.lastKnown(ctx, id)
	remedy := owed.remedy(s, belief)
	switch {
	case remedy == isBack || remedy == changedSince:
		return true
	case remedy == askLater || !s.Restores.IsZero(): // a boost ends first
		return false
	}
	receipt, err := m.Engine.Write(ctx, c, w.Request)
	if err != nil {
		return false
	}
	return receipt.Settled() || receipt.Rule == safety.RuleRange || (receipt.Sent && s.Traits.OneWay)
}
