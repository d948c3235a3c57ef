package agent

import "errors"

// ending is all that a job's outcome follows from.
type ending struct {
	// found is the outcome of its writes and readings alone.
	found Outcome
	asks  bool
	// cutShort is why the work did not come to its own end, if it did not.
	cutShort error
	// refuted is true if a fresh read stands against a claim, and rejected if the last write was not taken.
	refuted, rejected bool
	// goesOn is true if work is left for later, and incomplete if a part was left out.
	goesOn, incomplete bool
	// onlyReads is true for a question, and didDeeds if something was done that has no receipt.
	onlyReads, didDeeds bool
	// orders is true if the sentence wants more than to be told something.
	orders bool
	// consulted is true if the model looked something up in the records.
	consulted bool
}

func (e ending) outcome() Outcome {
	outcome := e.ofWork()
	succeeds := outcome == Done || outcome == Scheduled
	leftOut := succeeds && (e.incomplete || e.rejected)
	fallsShort := e.refuted || e.cutShort != nil || leftOut
	switch {
	case e.asks:
		return Question
	case outcome == AwaitingApproval || !fallsShort:
		return outcome
	case succeeds || outcome == Partial:
		return Partial
	case outcome != Failed && e.calledOff():
		return Declined
	}
	return Failed
}

// ofWork is the outcome if nothing fell short.
func (e ending) ofWork() Outcome {
	wrote := e.found != Answered && e.found != Declined
	switch {
	case e.goesOn && (!wrote || e.found == Done):
		return Scheduled
	case wrote:
		return e.found
	case e.rejected || (e.incomplete && !e.onlyReads):
		return Declined
	case e.didDeeds:
		return Answered // never done, since no device was written
	case e.orders:
		return Declined // a reading does not answer an order
	case e.consulted:
		return Answered
	}
	return e.found
}

// calledOff reports whether it was the person who ended the task.
func (e ending) calledOff() bool {
	return errors.Is(e.cutShort, errCancelled) || errors.Is(e.cutShort, errMovedOn) || errors.Is(e.cutShort, errNoAnswer)
}
