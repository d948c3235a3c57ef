package automation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"readback/devices"
	"readback/internal/automation/routine"
	"readback/reconcile"
	"readback/safety"
)

// maxCovered bounds the later starts that one approval names. Any others ask by themselves.
const maxCovered = 24

var errNotApproved = errors.New("the run was not approved")

// consent is a person's one decision on the starts of an agent's run. A yes waives only what mode unattended does:
// that an agent's start waits for a person. Doors, approve: always, and whatever was stopped meanwhile still ask.
type consent struct {
	// asking is held by the start that may ask, so that the branches of a "together" ask once. It guards the rest.
	asking chan struct{}
	// covers are the writes that the person was told of, and grant says who approved them, by which write.
	// Each is covered once, also in a run that is triggered again.
	covers  []*routine.Write
	grant   string
	refused bool
}

func starts(w *routine.Write) bool { return w.Move == safety.Start || w.Move == safety.Restore }

// sendWithConsent is send, with one approval for all the starts of an agent's run.
func (r *run) sendWithConsent(ctx context.Context, w *routine.Write, req devices.Request, d devices.Device) (devices.Receipt, error) {
	c, consent := r.Caller, &r.consent
	asks := c.IsAgent() && cmp.Or(c.Mode, devices.ModeAuto) == devices.ModeAuto
	if !asks || !starts(w) {
		return r.send(ctx, c, w, req, d)
	}
	select {
	case consent.asking <- struct{}{}:
	case <-ctx.Done():
		return devices.Receipt{}, context.Cause(ctx)
	}
	release := sync.OnceFunc(func() { <-consent.asking })
	defer release()
	switch {
	case ctx.Err() != nil:
		return devices.Receipt{}, context.Cause(ctx)
	case consent.refused:
		return devices.Receipt{}, errNotApproved
	case slices.Contains(consent.covers, w):
		c.Mode, c.Via = devices.ModeUnattended, c.Via+", "+consent.grant
		consent.covers = slices.DeleteFunc(consent.covers, func(other *routine.Write) bool { return other == w })
		release()
		return r.send(ctx, c, w, req, d)
	}
	later, requests := r.startsToCome(w)
	receipt, err := r.send(reconcile.Covering(ctx, requests), c, w, req, d)
	consent.refused = receipt.Rule == devices.RuleApproval
	// A person with restrictions approves no more than the one write that the engine has checked against them.
	if by, found := r.m.Tokens.ByName(receipt.ApprovedBy); found && by.Rights.Full() {
		consent.covers, consent.grant = later, fmt.Sprintf("approved by %s with write %s", by.Name, receipt.ID)
	}
	return receipt, err
}

// startsToCome lists the other starts that the run may yet make, in branches and fallbacks too.
func (r *run) startsToCome(own *routine.Write) (later []*routine.Write, requests []devices.Request) {
	r.m.mu.Lock()
	defer r.m.mu.Unlock()
	for s := range r.plan.Main.Walk(true) {
		w, p := s.Write, r.progress[s]
		if w == nil || w == own || !starts(w) {
			continue
		}
		if over := p != nil && p.wrote; !over && len(later) < maxCovered {
			later, requests = append(later, w), append(requests, w.Request)
		}
	}
	return later, requests
}
