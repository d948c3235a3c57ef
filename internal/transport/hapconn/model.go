package hapconn

import (
	"fmt"
	"slices"
	"strings"

	"readback/devices"
)

// Status is the result of reading or writing one characteristic.
type Status int

// The statuses.
const (
	OK            Status = 0
	NoPrivileges  Status = -70401
	NoResponse    Status = -70402
	Busy          Status = -70403
	ReadOnly      Status = -70404
	WriteOnly     Status = -70405
	NoEvents      Status = -70406
	NoResources   Status = -70407
	TimedOut      Status = -70408
	NotFound      Status = -70409
	InvalidValue  Status = -70410
	NotAuthorized Status = -70411
	NotAllowedNow Status = -70412
)

func (s Status) Error() string {
	reasons := []string{
		"no privileges", "the device does not respond", "busy", "read-only", "write-only", "no events",
		"out of resources", "timed out", "no such characteristic", "invalid value", "not authorized", "not allowed now",
	}
	if s <= NoPrivileges && s >= NotAllowedNow {
		return fmt.Sprintf("the accessory says: %s (%d)", reasons[NoPrivileges-s], int(s))
	}
	return fmt.Sprintf("the accessory answered with status %d", int(s))
}

// ID addresses a characteristic.
type ID struct {
	Accessory uint64 `json:"aid"`
	Instance  uint64 `json:"iid"`
}

// Value is one characteristic in a read, a write or an event.
type Value struct {
	ID
	Value devices.Value `json:"value,omitzero"`
	// Events is true or false, or 1 or 0, to begin or end a subscription.
	Events devices.Value `json:"ev,omitzero"`
	Status *Status       `json:"status,omitempty"`
}

// Failure is OK if no status was given.
func (v Value) Failure() Status {
	if v.Status == nil {
		return OK
	}
	return *v.Status
}

func failsAny(values []Value) bool {
	return slices.ContainsFunc(values, func(v Value) bool { return v.Failure() != OK })
}

// Values is the body of a read's answer, a write or an event.
type Values struct {
	Values []Value `json:"characteristics"`
	// Prepared ties a timed write to its announcement.
	Prepared *uint64 `json:"pid,omitempty"`
}

// Accessory is one device, as a controller learns of it.
type Accessory struct {
	ID       uint64    `json:"aid"`
	Services []Service `json:"services"`
}

// Service is one function of an accessory.
type Service struct {
	ID              uint64           `json:"iid"`
	Type            string           `json:"type"`
	Characteristics []Characteristic `json:"characteristics"`
}

// Characteristic is one value of a service.
type Characteristic struct {
	ID          uint64        `json:"iid"`
	Type        string        `json:"type"`
	Format      string        `json:"format"`
	Permissions []string      `json:"perms"`
	Value       devices.Value `json:"value"`
	Min         *float64      `json:"minValue"`
	Max         *float64      `json:"maxValue"`
	Step        float64       `json:"minStep"`
}

// Find returns the service's characteristic of a type.
func (s Service) Find(typ string) (Characteristic, bool) {
	for _, c := range s.Characteristics {
		if c.Type == typ {
			return c, true
		}
	}
	return Characteristic{}, false
}

// Has reports whether the service has a characteristic of the type.
func (s Service) Has(typ string) bool {
	_, found := s.Find(typ)
	return found
}

func (a Accessory) shortenTypes() {
	short := func(typ string) string {
		return strings.TrimLeft(strings.TrimSuffix(strings.ToUpper(typ), "-0000-1000-8000-0026BB765291"), "0")
	}
	for i, s := range a.Services {
		a.Services[i].Type = short(s.Type)
		for j, c := range s.Characteristics {
			s.Characteristics[j].Type = short(c.Type)
		}
	}
}
