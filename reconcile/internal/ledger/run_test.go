package ledger

import (
	"strings"
	"testing"
	"time"

	"readback/reconcile/internal/steady"
)

var dawn = steady.FromTime(time.Date(2026, 6, 1, 6, 0, 0, 0, time.UTC))

var moves = map[string]func(*Ledger){
	"reserve": func(l *Ledger) { l.Reserve(dawn, Claim{Counts: true, Runs: true, RunFor: time.Minute}) },
	"begin":   func(l *Ledger) { l.Begin(dawn) },
	"sent":    (*Ledger).Sent,
	"seen":    func(l *Ledger) { l.SeenRunning(dawn, steady.Outage{}) },
	"resume":  func(l *Ledger) { l.run.phase = Resumed },
	"owe":     func(l *Ledger) { l.RequireShutoff("a test") },
	"reset":   (*Ledger).Reset,
	"end":     func(l *Ledger) { l.End(dawn.Add(time.Minute)) },
}

func TestARunMovesOnlyAsItsDiagramSays(t *testing.T) {
	for _, test := range []struct {
		moves string
		want  Phase
		// uses is how many runs a budget is charged for.
		uses int
	}{
		{"sent seen end", Idle, 0},
		{"reserve", Reserved, 1},
		{"reserve end", Idle, 0},
		{"reserve sent", Running, 1},
		{"reserve seen", Running, 1},
		{"reserve sent reserve", Running, 1},
		{"reserve sent end", Idle, 1},
		{"reserve sent end begin", Running, 2},
		{"begin resume sent", Resumed, 1},
		{"begin resume seen", Running, 1},
		{"owe", Owed, 0},
		{"owe reserve sent end", Idle, 1},
		{"owe seen end", Idle, 1},
		{"owe seen seen reserve", Running, 1},
		{"begin owe sent seen reset", Owed, 1},
		{"begin owe reserve", Running, 1},
		{"reserve owe reserve", Reserved, 1},
		{"reserve owe sent end", Idle, 1},
		{"reserve owe end", Idle, 0},
	} {
		var l Ledger
		l.Remember(Keep{Starts: time.Hour, Uses: time.Hour})
		for move := range strings.FieldsSeq(test.moves) {
			moves[move](&l)
		}
		if l.Phase() != test.want || len(l.Uses()) != test.uses {
			t.Errorf("%s: phase %d with %d uses, want %d with %d", test.moves, l.Phase(), len(l.Uses()), test.want, test.uses)
		}
	}
}

func TestAStartThatWasNeverSentCostsNothing(t *testing.T) {
	var l Ledger
	l.Remember(Keep{Starts: time.Hour, Uses: time.Hour})
	l.Release(l.Reserve(dawn, Claim{Counts: true, OneShot: true, Portions: 2, Quiet: true}))
	if !l.Blank(dawn) {
		t.Errorf("%+v", l)
	}
}

func TestALimitOnlyShortensARun(t *testing.T) {
	var l Ledger
	l.Begin(dawn)
	for _, maxOn := range []time.Duration{time.Hour, time.Minute, 2 * time.Hour, 0} {
		l.Limit(maxOn)
	}
	if got := l.Until().Sub(dawn); got != time.Minute {
		t.Errorf("it runs for %s", got)
	}
}
