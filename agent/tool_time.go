package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"readback/agent/internal/calendar"
	"readback/devices"
)

const stampLayout = "Mon 2006-01-02 15:04:05"

var errNoClock = errors.New("the gateway's clock is not set yet, so it cannot go by dates or times of day")

// quoted marks a sentence that may hold names as data.
func quoted(text string) string { return strconv.Quote(oneLine(text)) }

func span(d time.Duration) string { return devices.Duration(roughly(d)).String() }

// stamp is a time in the home's zone, in a form that the tools also take.
func (a *Agent) stamp(t time.Time) string {
	now, _ := a.house.Now()
	return t.In(now.Location()).Format(stampLayout)
}

// then is a stamp with its distance from now.
func (a *Agent) then(t time.Time) string {
	now, _ := a.house.Now()
	if t.After(now) {
		return fmt.Sprintf("%s (in %s)", a.stamp(t), span(t.Sub(now)))
	}
	return fmt.Sprintf("%s (%s ago)", a.stamp(t), span(now.Sub(t)))
}

func (a *Agent) tellTime(_ context.Context, t *task, arguments json.RawMessage) (string, error) {
	if _, err := decode[struct{}](arguments); err != nil {
		return "", err
	}
	return a.timeLine(t), nil
}

// timeLine also notes the time for the result, if it is known.
func (a *Agent) timeLine(t *task) string {
	now, trusted := a.house.Now()
	if !trusted {
		return "The time is not known: the gateway's clock is not set yet."
	}
	t.details.Now = now.Truncate(time.Second)
	return fmt.Sprintf("It is %s in the home (%s, UTC%s).", a.stamp(now), now.Location(), now.Format("-07:00"))
}

// readMoment takes RFC 3339, or the home's date, time or both. A bare time is the next one if step is 1, and the last if -1.
func (a *Agent) readMoment(text string, step int) (time.Time, error) {
	now, trusted := a.house.Now()
	if !trusted {
		return time.Time{}, errNoClock
	}
	if at, err := time.Parse(time.RFC3339, text); err == nil {
		return at.In(now.Location()), nil
	}
	for _, layout := range []string{stampLayout, time.DateTime, "2006-01-02 15:04", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly} {
		if at, err := time.ParseInLocation(layout, text, now.Location()); err == nil {
			return at, nil
		}
	}
	clock, err := time.Parse("15:04", text)
	if err != nil {
		return time.Time{}, fmt.Errorf("%s is no time; write it like %s, which is now", label(text), now.Format("2006-01-02 15:04"))
	}
	sinceMidnight := time.Duration(clock.Hour())*time.Hour + time.Duration(clock.Minute())*time.Minute
	if at := calendar.On(now, 0, sinceMidnight); at.Compare(now) == step {
		return at, nil
	}
	return calendar.On(now, step, sinceMidnight), nil
}

// readFuture takes a time that is to come, or how long it is until then. With neither it returns zero.
func (a *Agent) readFuture(moment, length string) (wait time.Duration, err error) {
	switch {
	case moment != "" && length != "":
		return 0, errors.New("give a time or a length of time, not both")
	case moment != "":
		var at time.Time
		at, err = a.readMoment(moment, 1)
		now, _ := a.house.Now()
		wait = at.Sub(now)
	case length != "":
		wait, err = devices.ParseDuration(length)
	default:
		return 0, nil
	}
	if err == nil && wait <= 0 {
		now, _ := a.house.Now()
		err = fmt.Errorf("that is not in the future; it is %s", a.stamp(now))
	}
	return wait, err
}
