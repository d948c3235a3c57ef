package routine

import (
	"cmp"
	"time"

	"go.yaml.in/yaml/v3"

	"readback/agent"
	"readback/devices"
	"readback/internal/config/yamlfile"
	"readback/safety"
)

const (
	// MaxInstruction leaves room in one sentence for what woke the order.
	MaxInstruction = 1000

	defaultSettle, longestSettle = 2 * time.Second, 10 * time.Minute
	defaultWakesPerDay           = 24
)

// Order is a standing order: an instruction in words, for which a trigger wakes the model.
type Order struct {
	ID          string    `json:"id"`
	Instruction string    `json:"instruction"`
	Triggers    []Trigger `json:"triggers"`
	// Token names the agent's token whose rights it has, and Mode can make that token's mode stricter.
	Token  string       `json:"token"`
	Mode   devices.Mode `json:"mode"`
	Budget Budget       `json:"budget"`
	// Settle is the quiet that ends a burst.
	Settle devices.Duration `json:"settle"`

	// Mentions lists the devices that it watches.
	Mentions []string `json:"-"`
	// Source is its YAML.
	Source string `json:"-"`
}

// Budget bounds what an order costs: Wakes over time, and the rest in each wake-up.
type Budget struct {
	Wakes safety.Rate `json:"wakes"`
	agent.Budget
}

func parseOrder(path, id string, data []byte, home Home) (*Order, error) {
	file, err := parseFile(path, data)
	if err != nil {
		return nil, err
	}
	o := decodeOrder(file, file.Root, id, home)
	o.Source = string(data)
	return o, file.Err()
}

func decodeOrder(f *yamlfile.File, node *yaml.Node, id string, home Home) *Order {
	o := &Order{}
	if node = flatten(f, node); node == nil {
		return o
	}
	yamlfile.Decode(f, node, o)
	o.ID, o.Source, o.Instruction = checkID(f, node, o.ID, id), source(node), yamlfile.Clean(o.Instruction)
	o.Mentions = sortedSet(checkTriggers(f, node, o.Triggers, home))
	o.Settle = cmp.Or(o.Settle, devices.Duration(defaultSettle))
	o.Budget.Wakes = cmp.Or(o.Budget.Wakes, safety.Rate{Count: defaultWakesPerDay, Window: 24 * time.Hour})
	if o.Instruction == "" || len(o.Instruction) > MaxInstruction {
		f.Errorf(yamlfile.At(node, "instruction"), "an order needs an instruction of at most %d bytes; put the details in a skill", MaxInstruction)
	}
	if len(o.Triggers) == 0 {
		f.Errorf(node, "an order needs triggers, like triggers: [{change: front_door}]")
	}
	if o.Token == "" {
		f.Errorf(node, "an order needs the name of an agent's token, like token: watchman")
	}
	if _, err := (devices.Caller{Mode: devices.ModeUnattended}).InMode(o.Mode); err != nil {
		f.Errorf(yamlfile.At(node, "mode"), "%v", err)
	}
	if o.Settle.Std() > longestSettle {
		f.Errorf(yamlfile.At(node, "settle"), "settle can be at most 10m")
	}
	if min(o.Budget.Turns, o.Budget.Tokens, o.Budget.Writes) < 0 || o.Budget.Money < 0 {
		f.Errorf(yamlfile.At(node, "budget"), "a budget cannot be negative")
	}
	return o
}

// VisibleTo reports whether the caller may read the order, whose instruction can speak of any device.
func (o *Order) VisibleTo(c devices.Caller) bool { return c.Rights.SeesAll() || c.Name == o.Token }
