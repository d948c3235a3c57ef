package automation

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"readback/agent"
	"readback/devices"
)

const (
	filedKey = "routine/filed/"
	// keptFiled is how many of agents' runs can be looked up after their end.
	keptFiled = 100
)

// filedRun is an agent's run that has ended. The journal has its receipts.
type filedRun struct {
	Run
	WriteIDs []string `json:"write_ids,omitempty"`
}

// file needs the lock.
func (r *run) file() {
	if !r.Caller.IsAgent() || r.Routine == "" {
		return
	}
	m, filed := r.m, filedRun{Run: r.Run}
	filed.Writes = nil
	for _, receipt := range r.Writes {
		filed.WriteIDs = append(filed.WriteIDs, receipt.ID)
	}
	m.filed[r.ID] = filed
	save(m, filedKey+r.ID, filed, false)
	if len(m.filed) > keptFiled {
		oldest := slices.Min(slices.Collect(maps.Keys(m.filed))) // ids sort by time
		delete(m.filed, oldest)
		m.forget(filedKey + oldest)
	}
}

// RunOf implements agent.Planner.
func (m *Manager) RunOf(ctx context.Context, c devices.Caller, id string) (agent.RoutineRun, error) {
	if r := m.underWay(c, id); r != nil {
		r.await(ctx, nil)
		m.mu.Lock()
		defer m.mu.Unlock()
		return r.snapshot().ForAgent(), nil
	}
	filed, found := m.findFiled(c, id)
	if !found {
		return agent.RoutineRun{}, devices.Errorf(devices.ErrNotFound, "there is no run %.40q", id)
	}
	for _, write := range filed.WriteIDs {
		record, err := m.Engine.Explain(context.WithoutCancel(ctx), c, write)
		if err != nil {
			return agent.RoutineRun{}, fmt.Errorf("a write of the run %s can no longer be read: %v", filed.ID, err) //nolint:errorlint // the run was found
		}
		filed.Writes = append(filed.Writes, record.Receipt)
	}
	return filed.ForAgent(), nil
}

func (m *Manager) underWay(c devices.Caller, id string) *run {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, r := range m.runs {
		wrote := slices.ContainsFunc(r.Writes, func(w devices.Receipt) bool { return w.ID == id })
		if sameAgent(c, r.Caller) && (r.ID == id || wrote) {
			return r
		}
	}
	return nil
}

func (m *Manager) findFiled(c devices.Caller, id string) (filedRun, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, filed := range m.filed {
		if filed.By == c.Name && (filed.ID == id || slices.Contains(filed.WriteIDs, id)) {
			return filed, true
		}
	}
	return filedRun{}, false
}
