package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"readback/devices"
	"readback/internal/plaintext"
)

const (
	pageSize    = 25
	longestWait = time.Minute
)

func (a *Agent) listDevices(_ context.Context, t *task, arguments json.RawMessage) (string, error) {
	in, err := decode[struct {
		Query, Area string
		Kind        devices.Kind
		Offset      int
	}](arguments)
	if err != nil {
		return "", err
	}
	house := a.house.Devices(t.caller)
	found := slices.DeleteFunc(slices.Clone(house), func(s devices.Status) bool {
		inArea := in.Area == "" || strings.EqualFold(in.Area, wholeHouse) || strings.EqualFold(in.Area, s.Area)
		return !inArea || (in.Kind != "" && in.Kind != s.Kind)
	})
	if in.Query != "" {
		ranked, matches := rank(found, plaintext.Shorten(in.Query, MaxText), "")
		found = ranked[:matches]
	}
	if in.Offset < 0 || in.Offset >= len(found) {
		return fmt.Sprintf("No device matches. Try fewer filters. Kinds: %v. %s", devices.Kinds(), areaLine(house)), nil
	}
	lines := []string{"Last known states; " + toolRead + " asks afresh."}
	for next, size := in.Offset, 0; next < len(found); next++ {
		if next-in.Offset == pageSize || size > maxResultText {
			lines = append(lines, fmt.Sprintf("%d more: narrow the search, or use offset %d.", len(found)-next, next))
			break
		}
		line := deviceLine(found[next])
		lines, size = append(lines, line), size+len(line)
	}
	return strings.Join(lines, "\n"), nil
}

func (a *Agent) readDevice(ctx context.Context, t *task, arguments json.RawMessage) (string, error) {
	in, err := decode[struct{ Device string }](arguments)
	if err != nil {
		return "", err
	}
	s, err := findDevice(a.house.Devices(t.caller), in.Device)
	if err != nil {
		return "", err
	}
	return readingLines(a.read(ctx, t, []string{s.ID})), nil
}

func (a *Agent) getWrite(ctx context.Context, t *task, arguments json.RawMessage) (string, error) {
	in, err := decode[struct{ ID, Wait string }](arguments)
	if err != nil {
		return "", err
	}
	wait, err := devices.ParseDuration(cmp.Or(in.Wait, "0s"))
	if err != nil {
		return "", err
	}
	waiting, cancel := context.WithTimeout(ctx, min(wait, longestWait))
	defer cancel()
	r, err := a.house.Wait(waiting, t.caller, in.ID)
	if errors.Is(err, devices.ErrNotFound) {
		return a.getRun(waiting, t, in.ID, err)
	} else if err != nil {
		return "", err
	}
	t.lookedUp = append(t.lookedUp, r)
	lines := []string{a.pastLines([]devices.Receipt{r})}
	if r.Outcome == devices.Verified {
		lines = append(lines, "Now "+readingLines(a.read(ctx, t, []string{r.Device})))
	}
	if run, err := a.runOf(ended(ctx), t, r.ID); err == nil {
		t.details.Run = summarize(run)
		lines = append(lines, fmt.Sprintf("It is one step of the run %s, which is %s.", run.ID, runState(run)))
	}
	return strings.Join(lines, "\n"), nil
}

// pastLines tells of writes that may be long over, so it says nothing of the present.
func (a *Agent) pastLines(receipts []devices.Receipt) string {
	var unsettled, settled []string
	for _, r := range receipts {
		line := receiptLines([]devices.Receipt{r})
		switch {
		case r.Outcome == devices.Verified:
			line = fmt.Sprintf("verified: %s %s; it read %s at %s", r.Device, r.Request(), stateText(r.Observed), a.then(r.Time))
		case r.Outcome.Final():
			line = strings.ReplaceAll(line, "it reads ", "it read ") + " That was at " + a.then(r.Time) + "."
		}
		if r.Settled() {
			settled = append(settled, line)
		} else {
			unsettled = append(unsettled, line)
		}
	}
	return firstLines(append(unsettled, settled...))
}

func (a *Agent) undoLast(ctx context.Context, t *task, arguments json.RawMessage) (string, error) {
	if _, err := decode[struct{}](arguments); err != nil {
		return "", err
	}
	before := len(t.writes)
	said, refusal := a.undo(ctx, t)
	if refusal != "" {
		return "", errors.New("nothing was undone: " + quoted(refusal))
	}
	return strings.TrimSpace(firstLines(said) + "\n" + receiptLines(t.writes[before:])), nil
}

func (a *Agent) notify(_ context.Context, t *task, arguments json.RawMessage) (string, error) {
	in, err := decode[struct{ Message string }](arguments)
	if err != nil {
		return "", err
	}
	if strings.TrimSpace(in.Message) == "" {
		return "", errors.New("give a message")
	}
	return "The alert went out.", a.house.Notify(t.caller, "a model says (unverified): "+in.Message)
}

// emergencyStop takes any arguments, and outlasts the task that it ends.
func (a *Agent) emergencyStop(ctx context.Context, t *task, _ json.RawMessage) (string, error) {
	receipts, err := a.house.EmergencyStop(context.WithoutCancel(ctx), t.caller)
	t.writes = append(t.writes, receipts...)
	return strings.TrimSpace("The emergency stop is latched until a person resumes.\n" + receiptLines(receipts)), err
}
