package agent

import "testing"

func TestATaskIsDoneOnlyIfNothingFellShort(t *testing.T) {
	for _, test := range []struct {
		ending
		want Outcome
	}{
		{ending{found: Done}, Done},
		{ending{found: Done, goesOn: true}, Scheduled},
		{ending{found: Done, refuted: true}, Partial},
		{ending{found: Done, rejected: true}, Partial},
		{ending{found: Done, incomplete: true}, Partial},
		{ending{found: Done, cutShort: errHalted}, Partial},
		{ending{found: Done, asks: true}, Question},
		{ending{found: AwaitingApproval, refuted: true}, AwaitingApproval},
		{ending{found: Answered, refuted: true}, Failed},
		{ending{found: Answered, incomplete: true}, Declined},
		{ending{found: Answered, incomplete: true, onlyReads: true}, Answered},
		{ending{found: Answered, orders: true}, Declined},
		{ending{found: Declined, didDeeds: true}, Answered},
		{ending{found: Declined, cutShort: errCancelled}, Declined},
		{ending{found: Declined, cutShort: errShutdown}, Failed},
		{ending{found: Failed, cutShort: errCancelled}, Failed},
	} {
		if got := test.outcome(); got != test.want {
			t.Errorf("%+v is %s", test, got)
		}
	}
}
