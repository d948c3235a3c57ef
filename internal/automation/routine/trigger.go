package routine

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"readback/devices"
	"readback/internal/config/yamlfile"
	"readback/safety"
)

const (
	maxTriggers  = 20
	longestShift = 6 * time.Hour

	sunrise, sunset = "sunrise", "sunset"
	dark, daylight  = "dark", "daylight"
)

// Trigger is one of a verified change, a condition that comes true, a press, a time of day, and an interval.
type Trigger struct {
	// Change is the devices of which any verified change counts.
	Change []string           `json:"change"`
	When   *devices.Condition `json:"when"`
	// AtStart also fires When if it holds as the gateway starts.
	AtStart bool `json:"at_start"`
	// Press is a button. Without an Action, any press but a release counts.
	Press  string `json:"press"`
	Action Word   `json:"action"`
	// Every counts from midnight, if it divides a day.
	Every devices.Duration `json:"every"`
	// During confines all but At to dark, daylight, or hours like "22:00-06:00".
	During Word   `json:"during"`
	Season Season `json:"season"`

	// At is a time like "06:30", sunrise or sunset, which Before or After shift.
	At     Word             `json:"at"`
	Before devices.Duration `json:"before"`
	After  devices.Duration `json:"after"`
	Days   []Weekday        `json:"days"`
	// Grace is how late a missed run may be made up.
	Grace devices.Duration `json:"grace"`

	home  Home
	clock time.Duration
	hours safety.Hours
}

// Word is a text in any letter case.
type Word string

// UnmarshalText implements encoding.TextUnmarshaler.
func (w *Word) UnmarshalText(text []byte) error {
	*w = Word(strings.ToLower(string(text)))
	return nil
}

// Weekday reads like "mon" or "Monday".
type Weekday time.Weekday

func (d Weekday) String() string { return time.Weekday(d).String()[:3] }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Weekday) UnmarshalText(text []byte) error {
	for day := range time.Weekday(7) {
		if len(text) >= 3 && strings.HasPrefix(strings.ToLower(day.String()), strings.ToLower(string(text))) {
			*d = Weekday(day)
			return nil
		}
	}
	return fmt.Errorf("%.40q is not a day; write them like [mon, wed, fri]", text)
}

// checkTriggers returns the devices that the triggers watch.
func checkTriggers(f *yamlfile.File, owner *yaml.Node, triggers []Trigger, home Home) (ids []string) {
	list := yamlfile.At(owner, "triggers")
	if len(triggers) > maxTriggers {
		f.Errorf(list, "there can be at most %d triggers", maxTriggers)
		return nil
	}
	for i := range triggers {
		t := &triggers[i]
		t.home = home
		if err := t.check(); err != nil {
			f.Errorf(yamlfile.Item(list, i), "%v", err)
		} else if slices.ContainsFunc(triggers[:i], func(other Trigger) bool { return other.String() == t.String() }) {
			f.Errorf(yamlfile.Item(list, i), "this trigger is given twice; remove one")
		}
		ids = append(ids, t.Devices()...)
	}
	return ids
}

// Scheduled reports whether the clock alone sets the trigger off.
func (t Trigger) Scheduled() bool { return t.At != "" || t.Every != 0 }

// checkKeys says what is wrong with the keys that the trigger combines.
func (t Trigger) checkKeys() error {
	solar := t.At == sunrise || t.At == sunset
	switch {
	case count(len(t.Change) > 0, t.When != nil, t.Press != "", t.At != "", t.Every != 0) != 1:
		return errors.New(`a trigger is exactly one of change: DEVICE, when: CONDITION, press: BUTTON, every: 1h and at: "06:30"`)
	case !t.Scheduled() && (len(t.Days) > 0 || t.Grace != 0):
		return errors.New("days and grace go only with at and every")
	case t.At != "" && t.During != "":
		return errors.New("during goes only with change, when, press and every")
	case t.AtStart && t.When == nil:
		return errors.New("at_start goes only with when")
	case t.Action != "" && t.Press == "":
		return errors.New("action goes only with press")
	case t.Every != 0 && (t.Every.Std() < time.Minute || t.Every.Std() > longestWait):
		return errors.New("every must be from 1m to 24h")
	case count(t.Before != 0, t.After != 0) > count(solar) || max(t.Before, t.After).Std() > longestShift:
		return errors.New("one of before and after, up to 6h, goes only with sunrise and sunset")
	case t.Grace.Std() >= longestWait:
		return errors.New("grace must be under 24h")
	case t.home.Place == nil && (solar || t.During == dark || t.During == daylight):
		return errors.New("the sun's times need latitude and longitude under home: in the config")
	}
	return nil
}

func (t *Trigger) check() error {
	if err := t.checkKeys(); err != nil {
		return err
	}
	switch {
	case t.During != "" && t.During != dark && t.During != daylight && t.hours.UnmarshalText([]byte(t.During)) != nil:
		return fmt.Errorf(`during must be dark, daylight or hours like "22:00-06:00", not %.40q`, t.During)
	case t.When != nil:
		return t.When.Validate(t.home.device)
	case t.At != "" && t.At != sunrise && t.At != sunset:
		clock, err := time.Parse("15:04", string(t.At))
		if err != nil {
			return fmt.Errorf(`at must be a time like "06:30", sunrise or sunset, not %.40q`, t.At)
		}
		t.clock = sinceMidnight(clock)
	}
	var errs []error
	for _, id := range t.Devices() {
		d, err := t.home.device(id)
		if err == nil && (d.Kind == devices.Button) != (t.Press != "") {
			err = fmt.Errorf("%s is a %s; press goes with a button, and change with any other kind", id, d.Kind)
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// Devices lists what the trigger watches.
func (t Trigger) Devices() []string {
	if t.When != nil {
		return t.When.Devices()
	}
	if t.Press != "" {
		return []string{t.Press}
	}
	return t.Change
}

// String reads like "30m before sunset on Sat, Sun".
func (t Trigger) String() string {
	var text string
	switch {
	case t.When != nil:
		text = "when " + t.When.String()
	case len(t.Change) > 0:
		text = "when " + strings.Join(t.Change, " or ") + " changes"
	case t.Press != "":
		text = strings.TrimSuffix("when "+t.Press+" is pressed: "+string(t.Action), ": ")
	case t.Every != 0:
		text = "every " + t.Every.String()
	case t.Before != 0:
		text = fmt.Sprintf("%s before %s", t.Before, t.At)
	case t.After != 0:
		text = fmt.Sprintf("%s after %s", t.After, t.At)
	default:
		text = "at " + string(t.At)
	}
	if t.During != "" {
		text += " during " + string(t.During)
	}
	if t.AtStart {
		text += ", also at start"
	}
	if t.Season != (Season{}) {
		text += " from " + t.Season.String()
	}
	separator := " on "
	for _, day := range t.Days {
		text, separator = text+separator+day.String(), ", "
	}
	return text
}

// Takes reports whether a press is the one that the trigger waits for.
func (t Trigger) Takes(press string) bool {
	if t.Action == "" {
		return !strings.Contains(press, devices.PressRelease)
	}
	return strings.EqualFold(press, string(t.Action))
}

// Confined reports whether the trigger depends on the date or the time of day.
func (t Trigger) Confined() bool { return t.During != "" || t.Season != (Season{}) }

// Covers reports whether a time is within During and Season.
func (t Trigger) Covers(now time.Time) bool {
	switch clock := sinceMidnight(now.In(t.home.Location)); {
	case !t.Season.Covers(now.In(t.home.Location)):
		return false
	case t.During == "":
		return true
	case t.During == dark || t.During == daylight:
		return t.home.Place.Up(now) == (t.During == daylight)
	case t.hours.From < t.hours.To:
		return clock >= t.hours.From && clock < t.hours.To
	default:
		return clock >= t.hours.From || clock < t.hours.To
	}
}

func sinceMidnight(t time.Time) time.Duration {
	return time.Duration(t.Hour())*time.Hour + time.Duration(t.Minute())*time.Minute
}

// Identity differs between any two triggers that behave differently.
func (t Trigger) Identity() string {
	when, _ := json.Marshal(t.When) // a checked condition always encodes
	return fmt.Sprint(t.String(), t.Grace, string(when))
}
