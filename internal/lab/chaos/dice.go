package chaos

import (
	"math/rand/v2"
	"time"
)

// dice make every choice of one seed.
type dice struct{ *rand.Rand }

func pick[T any](d dice, choices []T) T { return choices[d.IntN(len(choices))] }

func (d dice) chance(share float64) bool { return d.Float64() < share }

func (d dice) between(least, most time.Duration) time.Duration {
	return (least + time.Duration(d.Int64N(int64(most-least)+1))).Round(time.Millisecond)
}
