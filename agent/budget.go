package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"readback/devices"
)

// Budget bounds what one task may spend on a model. A zero field sets no bound of its own.
type Budget struct {
	// Turns counts the model's replies, apart from one last turn to conclude.
	Turns int `json:"turns,omitempty"`
	// Writes counts writes other than stops, which no budget holds up.
	Writes int `json:"writes,omitempty"`
	Tokens int `json:"tokens,omitempty"`
	// Money is in the currency of the endpoint's prices.
	Money float64 `json:"money,omitempty"`
	// Time does not run while the task waits for a person.
	Time devices.Duration `json:"time,omitempty"`
}

func (b Budget) withDefaults() Budget {
	return Budget{
		Turns: cmp.Or(b.Turns, 12), Writes: cmp.Or(b.Writes, 200), Tokens: cmp.Or(b.Tokens, 100_000),
		Money: b.Money, Time: cmp.Or(b.Time, devices.Duration(5*time.Minute)),
	}
}

// within returns the tighter of each bound.
func (b Budget) within(other *Budget) Budget {
	if other == nil {
		return b
	}
	return Budget{
		tighter(b.Turns, other.Turns), tighter(b.Writes, other.Writes), tighter(b.Tokens, other.Tokens),
		tighter(b.Money, other.Money), tighter(b.Time, other.Time),
	}
}

func tighter[T int | float64 | devices.Duration](a, b T) T {
	if b > 0 && (a == 0 || b < a) {
		return b
	}
	return a
}

// Usage is what a task has spent on a model.
type Usage struct {
	Turns  int              `json:"turns"`
	Writes int              `json:"writes"`
	Tokens int              `json:"tokens"`
	Money  float64          `json:"money,omitempty"`
	Time   devices.Duration `json:"time"`
	// Refuted counts the model's claims that a fresh read did not bear out.
	Refuted int `json:"refuted_claims"`
}

// spent names the bound that the usage has reached, if any. Writes are checked as they are made.
func (b Budget) spent(u Usage) string {
	switch {
	case u.Turns >= b.Turns:
		return fmt.Sprintf("its budget of %d turns is spent", b.Turns)
	case u.Tokens >= b.Tokens:
		return fmt.Sprintf("its budget of %d tokens is spent", b.Tokens)
	case b.Money > 0 && u.Money >= b.Money:
		return "its budget of money is spent"
	case u.Time >= b.Time:
		return fmt.Sprintf("its time of %s is up", b.Time)
	}
	return ""
}

const (
	spendKey = "task/purse"
	day      = 24 * time.Hour
)

// dailySpend counts the money of one day, which begins with its first expense.
// It runs on the monotonic clock, so that a jump in wall time does not refill it.
type dailySpend struct {
	store Store

	mu     sync.Mutex
	loaded bool
	money  float64
	ends   time.Time
}

type savedSpend struct {
	Money float64   `json:"money"`
	Ends  time.Time `json:"ends"`
}

// spend adds to the day's money, and returns the sum.
func (p *dailySpend) spend(house House, money float64) (float64, error) {
	wall, trusted := house.Now()
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.loaded {
		saved, err := load[savedSpend](p.store, spendKey)
		if err != nil {
			return 0, err
		}
		left := min(saved[spendKey].Ends.Sub(wall), day)
		if !trusted {
			left = day
		}
		p.loaded, p.money, p.ends = true, saved[spendKey].Money, time.Now().Add(left)
	}
	if p.money == 0 || !time.Now().Before(p.ends) {
		p.money, p.ends = 0, time.Now().Add(day)
	}
	if money > 0 {
		p.money += money
		p.store.Put(map[string]json.RawMessage{spendKey: encode(savedSpend{p.money, wall.Add(time.Until(p.ends))})})
	}
	return p.money, nil
}
