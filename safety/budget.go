package safety

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"readback/devices"
)

// Unit is what a budget counts.
type Unit string

// The units of a budget.
const (
	UnitMinutes  Unit = "minutes"
	UnitPortions Unit = "portions"
	UnitLitres   Unit = "L"
)

// Budget is the most that may be used in a rolling window.
// It reads like "2h/24h", "4 portions/24h" or "800 L/24h".
type Budget struct {
	Amount float64
	Unit   Unit
	Window time.Duration
}

var countedAmount = regexp.MustCompile(`^(\d+(?:\.\d+)?)\s*(portions?|l|litres?|liters?)$`)

func (b Budget) String() string {
	return b.format(b.Amount) + "/" + devices.Duration(b.Window).String()
}

func (b Budget) format(amount float64) string {
	if b.Unit == UnitMinutes {
		return span(time.Duration(amount * float64(time.Minute)))
	}
	return fmt.Sprintf("%g %s", math.Round(amount*100)/100, b.Unit)
}

// MarshalText implements encoding.TextMarshaler.
func (b Budget) MarshalText() ([]byte, error) { return []byte(b.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (b *Budget) UnmarshalText(text []byte) error {
	amount, window, ok := perWindow(string(text))
	*b = Budget{Window: window}
	if m := countedAmount.FindStringSubmatch(amount); m != nil {
		b.Amount, _ = strconv.ParseFloat(m[1], 64)
		b.Unit = UnitLitres
		if strings.HasPrefix(m[2], "p") {
			b.Unit = UnitPortions
		}
	} else if d, err := devices.ParseDuration(amount); err == nil {
		b.Amount, b.Unit = d.Minutes(), UnitMinutes
	}
	if !ok || b.Amount <= 0 {
		return fmt.Errorf("%.40q is not a budget; write it like 2h/24h, 4 portions/24h or 800 L/24h", text)
	}
	return nil
}

// Use is one run or dose. Its times are on the gateway's steady timeline.
type Use struct {
	From time.Time `json:"from"`
	// To is zero while the run lasts.
	To       time.Time `json:"to,omitzero"`
	Portions int       `json:"portions,omitempty"`
	Litres   float64   `json:"litres,omitempty"`
}

// Account is a budget with everything that has been drawn on it.
type Account struct {
	Budget Budget
	Meter  string
	Uses   []Use
	// Promised is the running time that other devices on this budget have been granted and not yet used.
	Promised time.Duration
}

// Left is what remains of the budget at the given time. Litres and portions count
// in full until the end of their use has left the window.
func (a Account) Left(now time.Time) float64 { return a.leftAt(now, now) }

// leftAt is what will remain at a later time if nothing more is used from now on.
func (a Account) leftAt(now, later time.Time) float64 {
	edge := later.Add(-a.Budget.Window)
	left := a.Budget.Amount
	for _, use := range a.Uses {
		to := use.To
		if to.IsZero() {
			to = now
		}
		if !to.After(edge) {
			continue
		}
		switch a.Budget.Unit {
		case UnitMinutes:
			left -= min(to.Sub(use.From), to.Sub(edge)).Minutes()
		case UnitPortions:
			left -= float64(use.Portions)
		case UnitLitres:
			left -= use.Litres
		}
	}
	return max(left, 0)
}

// wait is how long it takes until need is available, or zero if it never is.
func (a Account) wait(now time.Time, need float64) time.Duration {
	if need > a.Budget.Amount {
		return 0
	}
	low, high := time.Duration(0), a.Budget.Window
	for high-low > 500*time.Millisecond {
		if mid := (low + high) / 2; a.leftAt(now, now.Add(mid)) >= need {
			high = mid
		} else {
			low = mid
		}
	}
	return high
}
