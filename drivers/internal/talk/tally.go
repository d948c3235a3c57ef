package talk

import (
	"slices"
	"time"
)

const (
	// AnswerLasts is how long a question or a command may still be answered.
	AnswerLasts = 10 * time.Second
	// copyGap is how soon a second copy of a message follows the first.
	copyGap = 2 * time.Millisecond
	// BurstGap is the time between questions that do not wait for each other's answers.
	BurstGap = 4 * copyGap
	// maxDue bounds the answers that a read sits out, and maxUnanswered those that a quick read leaves to the next.
	maxDue, maxUnanswered = 256, 8
	// maxLeftovers is how many answers to an earlier gateway are allowed for.
	maxLeftovers = 6
	// leftoversLast is how long after the start they may come.
	leftoversLast = 5 * time.Second
)

// tally is the messages that a device still owes about one property, oldest first.
type tally struct {
	due     []question
	heardAt time.Time
	// changed is true if the last message differed from the one before.
	changed bool
}

type question struct {
	// read is nil if no read waits for it.
	read *read
	// report is true for an acknowledgement or a greeting.
	report bool
	// at is when it was asked, and until when it may still be answered.
	at, until time.Time
}

func (t *tally) expect(q question) {
	t.expire()
	q.at, q.until = time.Now(), time.Now().Add(AnswerLasts)
	t.keep(maxDue)
	t.due = append(t.due, q)
}

func (t *tally) keep(newest int) { t.due = t.due[max(len(t.due)-newest, 0):] }

func (t *tally) expire() {
	t.due = slices.DeleteFunc(t.due, func(q question) bool { return time.Now().After(q.until) })
}

// disown is for a command: what was asked before it says nothing of its effect.
func (t *tally) disown() {
	for i := range t.due {
		t.due[i].read = nil
	}
}

// count returns the question that a message answers, if it surely answers one. Counting a copy or
// an unasked report would give each later answer to the question after its own.
func (t *tally) count(changed, isNumber bool) (answered question) {
	t.expire()
	gap := time.Since(t.heardAt)
	if t.heardAt = time.Now(); !changed && gap < copyGap {
		return answered
	}
	// Devices report changes unasked. A level on the move differs in every answer, though.
	mayBeUnasked := changed && (!isNumber || !t.changed)
	if t.changed = changed; len(t.due) > 0 && (!mayBeUnasked || t.due[0].report) {
		answered, t.due = t.due[0], t.due[1:]
	}
	return answered
}

// settle follows an answered read. The device has shown its pace, so what is much slower was lost.
func (t *tally) settle(took time.Duration) {
	for i := range t.due {
		t.due[i].until = time.Now().Add(min(time.Second+4*took, AnswerLasts))
	}
}

// Leftovers allows for answers to the gateway's last life, which no count knows of.
// The zero Leftovers is a driver's at its start.
type Leftovers struct {
	until    time.Time
	answered bool
}

// Spare is how many answers a read that begins now must pass over.
func (l *Leftovers) Spare() int {
	if l.until.IsZero() {
		l.until = time.Now().Add(leftoversLast)
	}
	if time.Now().Before(l.until) {
		return maxLeftovers
	}
	return 0
}

// Answered notes how long a read took. What was on its way at the first arrives at about that pace.
func (l *Leftovers) Answered(took time.Duration) {
	if end := time.Now().Add(2 * took); !l.answered && end.Before(l.until) {
		l.until = end
	}
	l.answered = true
}
