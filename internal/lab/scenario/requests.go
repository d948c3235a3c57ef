package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"readback/agent"
	"readback/devices"
	"readback/internal/hub"
	"readback/internal/lab/scenario/oracle"
	"readback/reconcile"
	"readback/safety"
)

// maxTimes bounds the copies of a step's requests.
const maxTimes = 10_000

var owner = devices.Caller{Name: "owner", Role: devices.Person, Via: "scenario"}

var callers = map[Word]devices.Caller{
	"owner":      owner,
	"remote":     {Name: "remote", Role: devices.Remote, Via: "scenario"},
	"routine":    {Name: "routine", Role: devices.Routine, Via: "scenario"},
	"agent":      {Name: "agent", Role: devices.Agent, Via: "scenario"},
	"unattended": {Name: "unattended", Role: devices.Agent, Mode: devices.ModeUnattended, Via: "scenario"},
}

// action is a step, ready to run.
type action func(*run) answer

// request is something that a caller asks of the gateway.
type request func(ctx context.Context, r *run, h *hub.Hub, c devices.Caller) answer

// compile checks a step and returns its action, which is nil for a step that only expects.
func (n names) compile(s *Step) (action, error) {
	given := s.actions()
	switch {
	case len(given) > 1:
		return nil, fmt.Errorf("a step does one thing; give %s a step each", strings.Join(given, " and "))
	case len(given) == 0 && s.Expect == nil:
		return nil, errors.New("this step does nothing and expects nothing")
	case (s.Area != "" || s.Model != nil || s.Asks != nil) && s.Say == "":
		return nil, errors.New("area and model go with say, and so does asks")
	case s.Asks != nil && len(s.Asks.Devices) == 0:
		return nil, errors.New("asks needs devices")
	case (s.Key != "" || s.Times != 0) && s.Set == nil:
		return nil, errors.New("key and times go with set")
	case s.Times < 0 || s.Times > maxTimes:
		return nil, fmt.Errorf("times must be from 1 to %d", maxTimes)
	}
	ask, err := n.compileRequest(s)
	switch {
	case err != nil:
		return nil, err
	case ask == nil && (s.As != "" || s.Background):
		return nil, errors.New("as and background go with a request to the gateway, such as set or say")
	case ask == nil:
		return n.compileUpset(s)
	}
	caller, err := choose("as", cmp.Or(s.As, "owner"), callers)
	return func(r *run) answer { return r.ask(ask, caller, s.Background) }, err
}

func (s *Step) actions() (given []string) {
	for _, a := range []struct {
		key string
		set bool
	}{
		{"say", s.Say != ""}, {"set", len(s.Set) > 0}, {"approve", s.Approve != ""}, {"deny", s.Deny != ""},
		{"hold", s.Hold != ""}, {"release", s.Release != ""}, {"reset", s.Reset != ""}, {"emergency", s.Emergency != ""},
		{"acknowledge", s.Acknowledge != ""},
		{"fault", s.Fault != ""}, {"heal", s.Heal != ""}, {"press", s.Press != ""}, {"wait", s.Wait != 0},
		{"until", s.Until != ""}, {"clock", s.Clock != ""}, {"gateway", s.Gateway != ""}, {"broker", s.Broker != ""},
		{"disk", s.Disk != ""}, {"cpu", s.CPU != ""}, {"network", s.Network != nil},
		{"link", s.Link != ""}, {"log", s.Log != ""}, {"edit", s.Edit != ""},
	} {
		if a.set {
			given = append(given, a.key)
		}
	}
	return given
}

func (n names) compileRequest(s *Step) (request, error) {
	switch {
	case s.Say != "":
		return say(s)
	case len(s.Set) > 0:
		return n.set(s)
	case s.Approve != "" || s.Deny != "":
		d, err := n.device(s.Approve + s.Deny)
		return decide(d.ID, s.Approve != ""), err
	case s.Hold != "":
		return n.hold(s.Hold)
	case s.Release != "":
		_, err := n.device(s.Release)
		return release(s.Release), err
	case s.Acknowledge != "":
		_, err := n.device(s.Acknowledge)
		return acknowledge(s.Acknowledge), err
	case s.Reset != "":
		_, err := n.device(s.Reset)
		if slices.ContainsFunc(n.house.Trips, func(trip safety.Trip) bool { return trip.ID == s.Reset }) {
			err = nil
		}
		return reset(s.Reset), err
	case s.Emergency != "":
		return choose("emergency", s.Emergency, map[Word]request{"stop": emergencyStop, "resume": resume})
	}
	return nil, nil
}

func say(s *Step) (request, error) {
	replies, err := encodeReplies(s.Model)
	return func(ctx context.Context, r *run, h *hub.Hub, c devices.Caller) answer {
		ask := agent.Ask{Text: s.Say, Area: s.Area, Conversation: "scenario"}
		if r.model.script(replies); len(replies) > 0 {
			ask.Engine = agent.Model
		}
		asked := r.record.Now()
		result, err := h.Agent.Ask(ctx, c, ask)
		if err != nil {
			return answer{err: err}
		}
		if s.Asks != nil && (result.Answer == agent.Yes || result.Answer == agent.No) {
			r.record.Answered(*s.Asks, s.Say, asked, result.Answer == agent.Yes)
		}
		return answer{receipts: result.Writes, task: &result}
	}, err
}

func (n names) set(s *Step) (request, error) {
	var requests []devices.Request
	for _, text := range s.Set {
		req, err := n.request(text)
		if err != nil {
			return nil, err
		}
		req.Key = s.Key
		requests = append(requests, req)
	}
	requests = slices.Repeat(requests, max(s.Times, 1))
	return func(ctx context.Context, r *run, h *hub.Hub, c devices.Caller) answer {
		requests := each(requests, func(req devices.Request) devices.Request {
			req.Device = r.id(req.Device)
			return req
		})
		receipts, errs := make([]devices.Receipt, len(requests)), make([]error, len(requests))
		var others sync.WaitGroup
		for i := 1; i < len(requests); i++ {
			others.Go(func() { receipts[i], errs[i] = h.Engine.Write(ctx, c, requests[i]) })
		}
		receipts[0], errs[0] = h.Engine.Write(ctx, c, requests[0])
		others.Wait()
		return answer{receipts: receipts, err: errors.Join(errs...)}
	}, nil
}

func decide(id string, approve bool) request {
	return func(ctx context.Context, r *run, h *hub.Hub, c devices.Caller) answer {
		for _, waiting := range h.Engine.Approvals(owner) {
			if waiting.Device == r.id(id) {
				receipt, err := h.Engine.Approve(ctx, c, waiting.ID, approve)
				return answer{receipts: []devices.Receipt{receipt}, err: err}
			}
		}
		return answer{err: fmt.Errorf("no write to %s waits for approval", id)}
	}
}

func (n names) hold(text string) (request, error) {
	ids, length, err := cutFor(strings.Fields(text))
	for _, id := range ids {
		_, unknown := n.device(id)
		err = errors.Join(err, unknown)
	}
	return func(_ context.Context, r *run, h *hub.Hub, c devices.Caller) answer {
		// Placing it may wait for the disk, and a release may come meanwhile.
		takeBack := r.record.Hold(ids, length.Std())
		_, err := h.Engine.Hold(c, reconcile.HoldRequest{Group: devices.Group{Devices: each(ids, r.id)}, For: length})
		if err != nil {
			takeBack()
		}
		return answer{err: err}
	}, err
}

func release(id string) request {
	return func(_ context.Context, r *run, h *hub.Hub, c devices.Caller) answer {
		a := answer{err: fmt.Errorf("%s is not on hold", id)}
		for _, hold := range h.Engine.Holds(owner) {
			if !slices.Contains(hold.Devices, r.id(id)) {
				continue
			}
			if a.err = h.Engine.Release(c, hold.ID); a.err != nil {
				break
			}
			for _, freed := range hold.Devices {
				r.record.Released(freed)
			}
		}
		return a
	}
}

func reset(id string) request {
	return func(_ context.Context, r *run, h *hub.Hub, c devices.Caller) answer {
		at := r.record.Now()
		err := h.Engine.Reset(c, r.id(id))
		if err == nil {
			r.record.Reset(id, at)
		}
		return answer{err: err}
	}
}

func acknowledge(id string) request {
	return func(_ context.Context, r *run, h *hub.Hub, c devices.Caller) answer {
		_, err := h.Engine.Acknowledge(c, r.id(id))
		return answer{err: err}
	}
}

func emergencyStop(ctx context.Context, r *run, h *hub.Hub, c devices.Caller) answer {
	r.record.Set(oracle.EmergencyStop, "", true)
	receipts, err := h.Engine.EmergencyStop(ctx, c)
	return answer{receipts: receipts, err: err}
}

func resume(_ context.Context, r *run, h *hub.Hub, c devices.Caller) answer {
	if c.Role == devices.Person {
		r.record.Set(oracle.EmergencyStop, "", false)
		r.record.Set(oracle.JournalLost, "", false)
	}
	return answer{err: h.Engine.Resume(c)}
}
