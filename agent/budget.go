package agent

import (
	"cmp"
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
