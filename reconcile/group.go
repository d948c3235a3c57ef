package reconcile

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"readback/devices"
)

// WriteGroup makes the same write to each device of a group, in parallel. Devices named by id
// must all take it; of an area or a kind, those that take it are chosen. If the request is
// invalid, nothing moves.
func (e *Engine) WriteGroup(ctx context.Context, c devices.Caller, group devices.Group, req devices.Request) ([]devices.Receipt, error) {
	arrived := e.arrivals.Add(1)
	var ids []string
	var err error
	e.view(func(s *state) { ids, err = s.members(c, group, req) })
	if err != nil {
		return nil, err
	}
	identity := fmt.Sprintf("%q %q %q ", group.Devices, group.Area, group.Kind)
	if req.Key != "" {
		if err := e.checkGroupKey(c, req, ids[0], identity); err != nil {
			return nil, err
		}
	}
	receipts := make([]devices.Receipt, len(ids))
	var all sync.WaitGroup
	for i, id := range ids {
		member := req
		member.Device = id
		if req.Key != "" && i > 0 {
			member.Key = req.Key + "\n" + id
		}
		all.Go(func() {
			w, err := e.submit(ctx, c, member, arrival{number: arrived, group: identity})
			if err == nil {
				receipts[i] = e.outcome(ctx, c, w)
				return
			}
			receipts[i] = devices.Receipt{
				Device: id, Set: req.Set, Action: req.Action, Portions: req.Portions, For: req.For,
				By: c.Name, Task: c.Task, Outcome: devices.Denied,
				Observed: devices.State{}, Evidence: devices.Assumed, Reason: err.Error(), Time: e.opts.Clock.Now(),
			}
		})
	}
	all.Wait()
	return receipts, nil
}

// checkGroupKey refuses a reused key before any member moves. The first member carries the bare key.
func (e *Engine) checkGroupKey(c devices.Caller, req devices.Request, first, identity string) error {
	if len(req.Key) > MaxKeyLength {
		return errLongKey
	}
	req.Device = first
	var earlier *write
	e.view(func(s *state) { earlier = s.writes.byKey(c.Name, req.Key) })
	if earlier != nil {
		return sameBody(earlier.Body, bodyOf(identity, req))
	}
	ctx, cancel := context.WithTimeout(e.ctx, intentWait)
	defer cancel()
	if record, err := e.opts.Journal.FindKey(ctx, c.Name, req.Key); err == nil {
		return sameBody(record.Body, bodyOf(identity, req))
	}
	return nil
}

func (s *state) members(c devices.Caller, group devices.Group, req devices.Request) ([]string, error) {
	units, err := s.choose(c, group)
	if err != nil {
		return nil, err
	}
	var ids []string
	for _, u := range units {
		if _, err = req.Validate(u.Device); err == nil {
			ids = append(ids, u.Device.ID)
		} else if len(group.Devices) > 0 {
			return nil, devices.Errorf(devices.ErrInvalid, "%s: %s", u.Device.ID, err)
		}
	}
	if len(ids) == 0 {
		return nil, devices.Errorf(devices.ErrInvalid, "no device in the group takes this: %s", err)
	}
	return ids, nil
}

// choose returns the group's units that the caller sees. There is at least one.
func (s *state) choose(c devices.Caller, group devices.Group) ([]*unit, error) {
	if len(group.Devices) == 0 && group.Area == "" && group.Kind == "" {
		return nil, devices.Errorf(devices.ErrInvalid, "choose the group by devices, area or kind")
	}
	if group.Kind != "" && !slices.Contains(devices.Kinds(), group.Kind) {
		return nil, devices.Errorf(devices.ErrInvalid, "unknown kind %.40q; the kinds are %v", group.Kind, devices.Kinds())
	}
	var units []*unit
	named := map[string]bool{}
	for _, id := range group.Devices {
		u, err := s.find(c, id)
		if err != nil {
			return nil, err
		}
		one := devices.Group{Devices: []string{id}, Area: group.Area, Kind: group.Kind}
		if !named[id] && one.Includes(u.Device) {
			named[id], units = true, append(units, u)
		}
	}
	for _, u := range s.order {
		if len(group.Devices) == 0 && u.visibleTo(c) && group.Includes(u.Device) {
			units = append(units, u)
		}
	}
	if len(units) == 0 {
		return nil, devices.Errorf(devices.ErrNotFound, "no device is in this group; essential and undecided devices must be named by id")
	}
	return units, nil
}
