package devices

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Condition is a statement about devices: one device's test, or Any or All of several conditions.
type Condition struct {
	Device string   `json:"device,omitempty"`
	Is     State    `json:"is,omitempty"`
	Above  *float64 `json:"above,omitempty"`
	Below  *float64 `json:"below,omitempty"`
	// Property is what Above and Below compare. It defaults to the device's first number, or a thermostat's temperature.
	Property Property `json:"property,omitempty"`
	// MaxAge is the oldest evidence that counts.
	MaxAge Duration `json:"max_age,omitempty"`
	// For is how long the condition must have held.
	For Duration    `json:"for,omitempty"`
	Any []Condition `json:"any,omitempty"`
	All []Condition `json:"all,omitempty"`
}

// Devices lists the ids that the condition mentions, once each.
func (c Condition) Devices() []string {
	var ids []string
	if c.Device != "" {
		ids = append(ids, c.Device)
	}
	for _, part := range slices.Concat(c.Any, c.All) {
		ids = append(ids, part.Devices()...)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// Test applies a one-device condition to that device's state. Known is false if the state does not tell.
func (c Condition) Test(d Device, s State) (holds, known bool) {
	for name := range c.Is {
		if s[name].IsZero() {
			return false, false
		}
	}
	holds = d.Matches(c.Is, s)
	if c.Above == nil && c.Below == nil {
		return holds, true
	}
	value := s[c.compared(d)]
	if value.Type() != TypeNumber {
		return false, false
	}
	n := value.Number()
	return holds && (c.Above == nil || n > *c.Above) && (c.Below == nil || n < *c.Below), true
}

// Reads lists the properties that a one-device condition tests.
func (c Condition) Reads(d Device) []Property {
	names := c.Is.Properties()
	if c.Above != nil || c.Below != nil {
		names = append(names, c.compared(d))
	}
	return names
}

func (c Condition) compared(d Device) Property {
	if c.Property == "" && d.Kind == Thermostat { // "the bedroom is below 18" never means its target
		spec, _ := d.Spec(Temperature)
		return spec.Name
	}
	for _, spec := range d.Properties {
		if spec.Type == TypeNumber && (c.Property == "" || c.Property == spec.Name) {
			return spec.Name
		}
	}
	return ""
}

// Validate checks the condition against the devices that find returns.
func (c Condition) Validate(find func(id string) (Device, error)) error {
	parts := slices.Concat(c.Any, c.All)
	tests := len(c.Is) > 0 || c.Above != nil || c.Below != nil
	if len(parts) > 0 {
		if c.Device != "" || tests || c.MaxAge != 0 || (len(c.Any) > 0 && len(c.All) > 0) {
			return errors.New("any and all go only with for; nest the rest in their list")
		}
		var errs []error
		for _, part := range parts {
			errs = append(errs, part.Validate(find))
		}
		return errors.Join(errs...)
	}
	if c.Device == "" || !tests {
		return errors.New("a condition needs a device and one of is, above or below")
	}
	if c.Above != nil && c.Below != nil && *c.Above >= *c.Below {
		return fmt.Errorf("nothing is above %g and below %g; for either, use any with two conditions", *c.Above, *c.Below)
	}
	d, err := find(c.Device)
	if err != nil {
		return err
	}
	for _, name := range c.Is.Properties() {
		spec, ok := d.Spec(name)
		if !ok {
			return fmt.Errorf("%s has no property %.40q", d.ID, name)
		}
		if _, err := spec.Check(c.Is[name]); err != nil {
			return fmt.Errorf("%s: %w", d.ID, err)
		}
	}
	if (c.Above != nil || c.Below != nil) && c.compared(d) == "" {
		return fmt.Errorf("%s has no such number to compare; use is", d.ID)
	}
	return nil
}

// String reads like "(lawn is open=true or flow is above 1) for 30s".
func (c Condition) String() string {
	var parts []string
	for _, part := range slices.Concat(c.Any, c.All) {
		parts = append(parts, part.String())
	}
	if len(c.Is) > 0 {
		parts = append(parts, c.Is.String())
	}
	if c.Above != nil {
		parts = append(parts, strings.TrimSpace(fmt.Sprintf("%s above %g", c.Property, *c.Above)))
	}
	if c.Below != nil {
		parts = append(parts, strings.TrimSpace(fmt.Sprintf("%s below %g", c.Property, *c.Below)))
	}
	var text string
	switch {
	case len(c.Any) > 0:
		text = "(" + strings.Join(parts, " or ") + ")"
	case len(c.All) > 0:
		text = "(" + strings.Join(parts, " and ") + ")"
	default:
		text = c.Device + " is " + strings.Join(parts, " and ")
	}
	if c.For != 0 {
		text += " for " + c.For.String()
	}
	return text
}
