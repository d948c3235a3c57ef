package reconcile

import (
	"fmt"
	"slices"
	"testing"

	"readback/devices"
)

func TestAnAlertStandsOnce(t *testing.T) {
	var all alerts
	alert := devices.Alert{ID: alertID(devices.AlertShutOff, "tap")}
	if !all.add(alert) || all.add(alert) {
		t.Error("it was not new once")
	}
	if _, stood := all.remove(devices.AlertShutOff, "tap"); !stood || len(all.list()) > 0 {
		t.Errorf("left: %v", all.list())
	}
}

func TestTheWriteLogForgetsOnlyWhatHasEnded(t *testing.T) {
	log := newWriteLog()
	add := func(id string) *write {
		w := &write{Record: Record{Key: id, Receipt: devices.Receipt{ID: id}}}
		log.add(w)
		return w
	}
	open := add("open")
	for i := range 100_000 {
		log.finish(add(fmt.Sprint(i)))
	}
	if log.byID("open") != open || log.byKey("", "open") != open || log.unfinished() != 1 || log.byID("0") != nil || log.byKey("", "0") != nil {
		t.Errorf("%d are kept, and %d unfinished", len(log.ids), log.unfinished())
	}
}

func TestALatchReachesWhatItReachedAndWhatReplacesIt(t *testing.T) {
	unit := func(id string) Unit { return Unit{Device: devices.Device{ID: id}} }
	before := entries{"lawn": {Actuator: "a"}, "beds": {Actuator: "b"}}
	for _, test := range []struct {
		edit       string
		ids, names []string
		want       []string
	}{
		{"renamed", []string{"grass", "beds"}, []string{"a", "b"}, []string{"grass"}},
		{"swapped", []string{"lawn", "beds"}, []string{"b", "a"}, []string{"beds"}},
		{"replaced", []string{"lawn", "beds"}, []string{"c", "b"}, []string{"lawn"}},
		{"doubled", []string{"lawn", "raw"}, []string{"a", "a"}, []string{"lawn", "raw"}},
	} {
		next := before.follow([]Unit{unit(test.ids[0]), unit(test.ids[1])}, test.names)
		got := next.follow(reach{[]string{"lawn"}, []string{"a"}})
		if !slices.Equal(got.Devices, test.want) || !slices.Contains(got.Actuators, "a") {
			t.Errorf("%s: %+v", test.edit, got)
		}
	}
}
