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
	ctx, cancel := context.WithTimeout(ctx, min(wait, longestWait))
	defer cancel()
	r, err := a.house.Wait(ctx, t.caller, in.ID)
	if err != nil {
		return "", err
	}
	t.lookedUp = append(t.lookedUp, r)
	return receiptLines([]devices.Receipt{r}), nil
}

func (a *Agent) diagnose(ctx context.Context, t *task, arguments json.RawMessage) (string, error) {
	in, err := decode[struct{ Device string }](arguments)
	if err != nil {
		return "", err
	}
	var lines []string
	house := a.house.Devices(t.caller)
	if in.Device != "" {
		s, err := findDevice(house, in.Device)
		if err != nil {
			return "", err
		}
		house = a.read(ctx, t, []string{s.ID})
		lines = append(lines, readingLines(house))
		history, err := a.house.History(ctx, t.caller, s.ID, 3)
		if err != nil {
			lines = append(lines, "Its history cannot be read.")
		}
		for _, r := range history {
			lines = append(lines, oneLine(fmt.Sprintf("earlier write at %s by %s: %s, %s %s", r.Time.Format(time.RFC3339), r.By, r.Request(), r.Outcome, r.Reason)))
		}
		if s.MaxOn != 0 {
			lines = append(lines, "runs for at most "+s.MaxOn.String())
		}
		for _, b := range s.Budgets {
			lines = append(lines, fmt.Sprintf("budget: %g of %g %s left in %s", b.Left, b.Limit, b.Unit, b.Window))
		}
	}
	for _, alert := range a.house.Alerts(t.caller) {
		if in.Device == "" || alert.Device == "" || alert.Device == house[0].ID {
			lines = append(lines, "alert: "+oneLine(alert.Message))
		}
	}
	for _, s := range house {
		if trouble := troubleOf(s); trouble != "" {
			lines = append(lines, s.ID+": "+trouble)
		}
	}
	return cmp.Or(firstLines(lines), "No alert stands, and every device is available."), nil
}

func troubleOf(s devices.Status) string {
	switch {
	case s.LockedOut:
		return "locked out after repeated failures; a person must reset it"
	case !s.Available:
		return "unavailable; a person should check its power and its network"
	case s.Problem != "":
		return oneLine(s.Problem)
	case s.Battery != nil && *s.Battery <= lowBattery:
		return fmt.Sprintf("battery at %g%%", *s.Battery)
	}
	return ""
}

func (a *Agent) undoLast(ctx context.Context, t *task, arguments json.RawMessage) (string, error) {
	if _, err := decode[struct{}](arguments); err != nil {
		return "", err
	}
	before := len(t.writes)
	said, refusal := a.undo(ctx, t)
	if refusal != "" {
		return "", errors.New(oneLine(refusal))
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
