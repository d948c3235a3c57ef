package hub

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync"

	"readback/agent"
	"readback/devices"
	"readback/internal/automation/sun"
	"readback/internal/config"
	"readback/internal/store/journal"
	"readback/internal/words"
	"readback/reconcile"
	"readback/safety"
)

// interrupting are the alerts that a running task must hear of.
var interrupting = []devices.AlertKind{devices.AlertTrip, devices.AlertShutOff, devices.AlertInterlock, devices.AlertLockout}

// agentHouse implements agent.House, with the engine's own methods where it has them.
type agentHouse struct {
	*reconcile.Engine
	hub *Hub

	// limits indexes the units of one config, from the first time that a model needs it.
	mu       sync.Mutex
	limitsOf *config.Config
	limits   map[string]*safety.Limits
}

// ForAgent is the gateway as an agent works with it.
func (h *Hub) ForAgent() agent.House { return &agentHouse{Engine: h.Engine, hub: h} }

func (h *Hub) startAgent(opts agent.Options) error {
	opts.LLM, opts.Store = h.llm, taskStore{h.Journal}
	h.Agent = agent.New(h.ForAgent(), opts)
	if err := h.Agent.Recover(); err != nil { // stops must work all the same
		h.Log.Error("earlier tasks cannot be read", "error", err)
	}
	return nil
}

// stopAgent may be called before startAgent.
func (h *Hub) stopAgent() {
	if h.Agent != nil {
		h.Agent.Close()
	}
}

func (h *Hub) llm() *agent.LLM {
	llm := h.Config().LLM
	if llm.Transport = h.opts.ModelTransport; llm.Transport == nil && (h.Simulated() || llm.BaseURL == "") {
		return nil
	}
	llm.BaseURL, llm.Model = cmp.Or(llm.BaseURL, "http://model.invalid/v1"), cmp.Or(llm.Model, "model")
	if llm.Reviewer != nil && llm.Reviewer.BaseURL == "" {
		reviewer := *llm.Reviewer
		reviewer.BaseURL, llm.Reviewer = llm.BaseURL, &reviewer
	}
	return &llm
}

type taskStore struct{ *journal.Journal }

func (s taskStore) Put(values map[string]json.RawMessage) func(context.Context) error {
	var entry reconcile.Entry
	for _, key := range slices.Sorted(maps.Keys(values)) {
		entry.Saves = append(entry.Saves, reconcile.Save{Key: key, Value: values[key]})
	}
	return s.Append(entry).Wait
}

// SunUp implements agent.House.
func (h *agentHouse) SunUp() (up, known bool) {
	home := h.hub.Config().Home
	now, trusted := h.Now()
	if home.Latitude == nil || !trusted {
		return false, false
	}
	return sun.Place{Latitude: *home.Latitude, Longitude: *home.Longitude}.Up(now), true
}

// Guarded implements agent.House. What it cannot classify counts as a start.
func (h *agentHouse) Guarded(d devices.Device, req devices.Request) (start, stop bool) {
	limits := h.limitsFor(d.ID)
	target, err := req.Validate(d)
	if limits == nil || err != nil {
		return true, false
	}
	move := safety.Classify(d, *limits, req.Action, target)
	return move == safety.Start || move == safety.Restore, move == safety.Stop
}

func (h *agentHouse) limitsFor(id string) *safety.Limits {
	h.mu.Lock()
	defer h.mu.Unlock()
	if cfg := h.hub.Config(); cfg != h.limitsOf {
		h.limitsOf, h.limits = cfg, map[string]*safety.Limits{}
		for i, unit := range cfg.House.Units {
			h.limits[unit.Device.ID] = &cfg.House.Units[i].Limits
		}
	}
	return h.limits[id]
}

// Authorized implements agent.House.
func (h *agentHouse) Authorized(c devices.Caller) bool {
	_, valid := h.hub.Tokens.Authorize(c)
	return valid
}

// History implements agent.House.
func (h *agentHouse) History(ctx context.Context, c devices.Caller, device string, limit int) ([]devices.Receipt, error) {
	return h.hub.Writes(ctx, c, device, journal.Filter{Limit: limit})
}

// Recent implements agent.House.
func (h *agentHouse) Recent(ctx context.Context, c devices.Caller, limit int) ([]devices.Receipt, error) {
	return h.hub.Writes(ctx, c, "", journal.Filter{By: c.Name, Limit: limit})
}

func (h *agentHouse) speakerFor(c devices.Caller) words.Speaker {
	now, _ := h.Now()
	return words.Speaker{Language: c.Language, Fahrenheit: h.hub.fahrenheit(), Now: now, Device: func(id string) devices.Device {
		s, _ := h.Device(c, id) // a hidden device has no name
		return s.Device
	}}
}

// WatchSafety implements agent.House.
func (h *agentHouse) WatchSafety(ctx context.Context, c devices.Caller, tell func(news string)) {
	cursor := h.hub.Journal.Head()
	go func() {
		for ctx.Err() == nil {
			items, err := h.hub.Journal.Next(ctx, cursor)
			if err != nil {
				return
			}
			for _, item := range items {
				switch n, visible := h.Show(c, item.Notice); {
				case !visible:
				case n.Alert != nil && !n.Alert.Cleared && slices.Contains(interrupting, n.Alert.Kind):
					tell(h.speakerFor(c).Alert(*n.Alert))
				case n.Event != nil && n.Event.Cause == devices.CauseSafety:
					s := h.speakerFor(c)
					tell(s.Say("A safety rule stopped {1}.", "安全规则停下了{1}。", s.Name(n.Event.Device)))
				}
				cursor = item.Cursor
			}
		}
	}()
}
