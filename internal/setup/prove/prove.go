// Package prove lets an owner prove a device: it moves it step by step, and compares what the
// gateway says with what they saw. It is a client of the API, so every move passes every limit.
package prove

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"time"

	"readback/devices"
	"readback/internal/client"
	"readback/internal/front/api"
	"readback/internal/hub"
	"readback/internal/plaintext"
	"readback/internal/store/tokens"
	"readback/internal/words"
	"readback/safety"
)

// tidyWait bounds the putting back and the storing, which go on after an interrupt.
const tidyWait = 3 * time.Minute

// Person is the owner, who stands beside the device.
type Person interface {
	Tell(text string)
	// Ask returns one of the choices. An error ends the proof.
	Ask(ctx context.Context, question string, choices ...string) (string, error)
}

// The answers.
const (
	Yes      = "yes"
	No       = "no"
	Opposite = "opposite"
	Done     = "done"
	Skip     = "skip"
)

// errUnfinished ends a proof whose last check says why.
var errUnfinished = errors.New("the proof is not finished")

type session struct {
	gateway *client.Client
	person  Person
	// before is the device as it was found, and setup what the config says of it.
	before  devices.Status
	setup   hub.Proof
	speaker words.Speaker

	checks []hub.Check
	// moves are the receipts of the writes that were sent.
	moves []devices.Receipt
}

// Run proves a device, leaves it at rest and journals the result. A proof that was broken off has an open check.
func Run(ctx context.Context, gateway *client.Client, id string, person Person) (hub.Proof, error) {
	s := &session{gateway: gateway, person: person}
	if err := s.find(ctx, id); err != nil {
		return hub.Proof{}, err
	}
	for _, check := range []func(context.Context) error{s.checkReading, s.checkMoves, s.checkWitness, s.checkTimer, s.checkFreshness} {
		err := check(ctx)
		if err != nil && !errors.Is(err, errUnfinished) {
			s.note("end", hub.CheckOpen, "it was broken off: "+withoutAddress(err), "")
		}
		if err != nil {
			break
		}
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyWait)
	defer cancel()
	s.putBack(ctx)
	s.noteWhatIsLeft(ctx)
	if len(s.moves) == 0 && !slices.ContainsFunc(s.checks, func(c hub.Check) bool { return c.Result == hub.CheckFailed }) && !s.before.Kind.ReadOnly() {
		s.setup.Checks, s.setup.Passed = s.checks, false
		return s.setup, nil // nothing was learnt, so an earlier proof stands
	}
	proof, err := client.Post[hub.Proof](ctx, gateway, s.path("/proof"), api.ProofRequest{Checks: s.checks})
	if err != nil {
		proof = s.setup
		proof.Checks, proof.Passed = s.checks, false
	}
	return proof, err
}

// withoutAddress keeps the gateway's address out of the report.
func withoutAddress(err error) string {
	if errors.Is(err, context.Canceled) {
		return "you interrupted it"
	}
	if _, fromNetwork := errors.AsType[net.Error](err); fromNetwork {
		return "the gateway did not answer"
	}
	return fmt.Sprintf("%.200s", err)
}

func (s *session) path(rest string) string {
	return "/v1/devices/" + url.PathEscape(s.before.ID) + rest
}

func (s *session) find(ctx context.Context, id string) error {
	status, err := client.Get[api.Status](ctx, s.gateway, "/v1/status")
	if err != nil {
		return err
	}
	if err := tokens.MustAdminister(devices.Caller{Role: status.Role, Rights: status.Rights}); err != nil {
		return &client.Error{Status: http.StatusForbidden, Message: err.Error()}
	}
	s.before.ID = id
	if s.before, err = s.read(ctx); err != nil {
		return err
	}
	s.speaker = words.Speaker{Now: status.Time, Device: func(string) devices.Device { return s.before.Device }}
	proofs, err := client.Get[[]hub.Proof](ctx, s.gateway, "/v1/proofs")
	if i := slices.IndexFunc(proofs, func(p hub.Proof) bool { return p.Device == id }); i >= 0 {
		s.setup = proofs[i]
	}
	return err
}

func (s *session) read(ctx context.Context) (devices.Status, error) {
	return client.Get[devices.Status](ctx, s.gateway, s.path("?fresh=true"))
}

func (s *session) note(name string, result hub.CheckResult, detail, change string) {
	s.checks = append(s.checks, hub.Check{Name: name, Result: result, Detail: plaintext.Shorten(detail, 280), Change: change})
	s.person.Tell(fmt.Sprintf("%s: %s", result, detail))
}

// stop notes why the proof goes no further.
func (s *session) stop(name string, result hub.CheckResult, detail, change string) error {
	s.note(name, result, detail, change)
	return errUnfinished
}

func (s *session) wish(w api.Write) string {
	req, _ := w.Request(s.before.ID, "") // only a "for" of zero is refused
	return s.speaker.Wish(req)
}

// move makes a write with the person's consent.
func (s *session) move(ctx context.Context, check string, w api.Write) (devices.Receipt, error) {
	answer, err := s.person.Ask(ctx, "May I "+s.wish(w)+" now? Stand where you can see it.", Yes, No)
	if err != nil {
		return devices.Receipt{}, err
	}
	if answer != Yes {
		return devices.Receipt{}, s.stop(check, hub.CheckOpen, "you did not agree to "+s.wish(w), "")
	}
	r, err := s.write(ctx, w)
	if err == nil && !r.Sent {
		err = s.stop(check, hub.CheckOpen, "nothing was sent: "+cmp.Or(r.Say, r.Reason), "")
	}
	return r, err
}

// write takes the person at the terminal for the one who approves.
func (s *session) write(ctx context.Context, w api.Write) (devices.Receipt, error) {
	r, err := client.Post[devices.Receipt](ctx, s.gateway, s.path("/writes"), w)
	if err == nil && r.Outcome == devices.AwaitingApproval {
		r, err = client.Post[devices.Receipt](ctx, s.gateway, "/v1/approvals/"+r.ID, api.Decision{Approve: new(true)})
	}
	// Without an answer it may have been sent.
	if err != nil || r.Sent {
		s.moves = append(s.moves, r)
	}
	return r, err
}

// putBack restores a reversible state, switches an essential device on again, and stops or locks the rest.
// A door stays where the person last agreed to.
func (s *session) putBack(ctx context.Context) {
	set := s.restingState()
	if len(s.moves) == 0 || len(set) == 0 {
		return
	}
	if last := s.moves[len(s.moves)-1]; last.Outcome == devices.Verified && last.For == 0 && last.Set.String() == set.String() {
		return
	}
	s.person.Tell("To leave it safe, I now " + s.wish(api.Write{Set: set}) + ".")
	r, err := s.write(ctx, api.Write{Set: set})
	switch {
	case err != nil:
		s.note("put back", hub.CheckOpen, "see to it yourself, since "+withoutAddress(err), "")
	case !r.Settled() && (!r.Sent || !s.before.Traits.OneWay):
		s.note("put back", hub.CheckOpen, cmp.Or(r.Say, r.Reason), "")
	}
}

// noteWhatIsLeft names a door that the proof leaves open, since only a person closes one.
func (s *session) noteWhatIsLeft(ctx context.Context) {
	if len(s.moves) == 0 || s.before.Kind != devices.Cover || len(s.restingState()) > 0 {
		return
	}
	now, err := s.read(ctx)
	if err != nil || now.Moving || !now.Matches(s.before.State, now.State) {
		s.note("put back", hub.CheckOpen, s.before.Name+" is not as it was found, and may be open; see to it yourself", "")
	}
}

func (s *session) restingState() devices.State {
	d, was := s.before.Device, s.before.State
	running, _ := d.Running(was)
	switch {
	case d.Kind == devices.Lock:
		return devices.State{devices.Locked: devices.Bool(true)}
	case d.Kind == devices.Thermostat:
		return devices.State{devices.Target: was[devices.Target]}
	case d.Kind == devices.Cover && d.Risk == devices.Reversible && !was[devices.Position].IsZero():
		return devices.State{devices.Position: was[devices.Position]}
	case running && !s.isGuarded(), running && d.Essential:
		return devices.State{d.Kind.Power(): devices.Bool(true)}
	}
	return d.Off()
}

func (s *session) isGuarded() bool {
	return safety.Guarded(s.before.Device, safety.Limits{MaxOn: safety.MaxOn(s.before.MaxOn)})
}
