//go:build interop

package zigbee_test

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"readback/devices"
)

var (
	censusStep  = flag.Int("census.step", 90, "try every so-manieth model definition; 1 is the whole census")
	censusNamed = flag.String("census.models", "TS130F,SWV,E22xx,TS011F_plug_1,ZBMINIR2,SP-EUC01,ZNCLDJ11LM,PF-PM02D-TYZ,99432,TRVZB,SRTS-A01,J1,SNZB-01P",
		"models to try as well")
	censusList = flag.Bool("census.list", false, "list each model that does not verify")
)

// batchSize keeps the bridge's device list at the size of a large house's.
const batchSize = 250

// ending is how a model comes out of the census.
type ending string

const (
	verifies    ending = "verifies"
	unknown     ending = "unknown"
	undriven    ending = "cannot be driven"
	notTestable ending = "not testable"
)

type result struct {
	ending ending
	reason string
	// reading is the ending of its sensor alone, and timer the raw time that a start gave it.
	reading ending
	// pressing is the ending of its button alone, and actions how many its presses made.
	pressing     ending
	actions      int
	tilting      ending
	timer        int
	witnessTried bool
	wrongs       []string
}

func (r *result) end(e ending, reason string) { r.ending, r.reason = e, reason }

func (r *result) wrong(format string, args ...any) {
	r.wrongs = append(r.wrongs, fmt.Sprintf(format, args...))
}

// takeCensus runs two bridges at a time, since each mostly waits.
func takeCensus(t *testing.T) (all []*subject) {
	var mu sync.Mutex
	var next atomic.Int64
	var workers sync.WaitGroup
	for range map[bool]int{true: 2, false: 1}[*censusStep == 1] {
		workers.Go(func() {
			for more := true; more; {
				first := int(next.Add(batchSize) - batchSize)
				more = false
				t.Run(fmt.Sprint("from ", first), func(t *testing.T) {
					subjects := tryBatch(t, first)
					mu.Lock()
					defer mu.Unlock()
					all, more = append(all, subjects...), len(subjects) == batchSize
				})
			}
		})
	}
	workers.Wait()
	return all
}

func tryBatch(t *testing.T, first int) []*subject {
	b := startBatch(t, *censusStep, strings.Split(*censusNamed, ","), first, batchSize)
	b.try(b.subjects, false, b.tryModel)
	b.try(slices.DeleteFunc(slices.Clone(b.subjects), func(s *subject) bool {
		return !s.actuator.isRelay() || s.ending != verifies || !s.sensor.isMeter()
	}), true, b.tryWitness)
	b.tryButtons()
	report(t, b.subjects)
	return b.subjects
}

func TestCensus(t *testing.T) {
	all := takeCensus(t)
	t.Log(tally(all))
	checkShare(t, all)
}

func report(t *testing.T, subjects []*subject) {
	for _, s := range subjects {
		for _, wrong := range s.wrongs {
			t.Errorf("%s: %s", s.Name, wrong)
		}
		if s.ending == undriven {
			t.Errorf("%s obeys the bridge, and not the gateway: %s", s.Name, s.reason)
		}
		if *censusList && (s.ending != verifies || s.reading == unknown) {
			t.Logf("%s (%s): %s, reading %s: %s", s.Name, s.kind(), s.ending, cmp.Or(s.reading, "none"), s.reason)
		}
	}
	if *censusList {
		t.Log(tally(subjects))
	}
}

func (s *subject) kind() devices.Kind {
	if e := cmp.Or(s.actuator, s.sensor, s.button); e != nil {
		return e.Kind
	}
	return "no entry"
}

func tally(all []*subject) string {
	counts := map[string]int{}
	for _, s := range all {
		counts[fmt.Sprint("all: ", s.ending)]++
		counts[fmt.Sprint(s.kind(), ": ", s.ending)]++
		if s.ending == notTestable {
			counts["why not testable: "+s.reason]++
		}
		if s.sensor.isMeter() {
			counts[fmt.Sprint("meters: ", s.reading)]++
		}
		if s.actuator.isRelay() && s.ending != notTestable {
			counts[fmt.Sprint("timed starts that set a timer: ", s.timer > 0)]++
		}
		if s.button != nil {
			counts[fmt.Sprint("with a button: ", s.pressing)]++
			counts["actions made"] += s.actions
		}
		if s.tilting != "" {
			counts[fmt.Sprint("with a tilt: ", s.tilting)]++
		}
		if s.witnessTried {
			counts["witnesses tried"]++
		}
	}
	text := fmt.Sprint(len(all), " models\n")
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		text += fmt.Sprintf("%5d  %s\n", counts[name], name)
	}
	return text
}

// checkShare counts the models that are not testable as not verifying.
func checkShare(t *testing.T, all []*subject) {
	var mains, verified int
	for _, s := range all {
		if !s.Battery && slices.Contains([]devices.Kind{devices.Light, devices.Switch, devices.Valve, devices.Cover}, s.kind()) {
			mains++
			if s.ending == verifies {
				verified++
			}
		}
	}
	t.Logf("%d of %d mains-powered lights, switches, valves and covers verify", verified, mains)
	// A sample is small, and has hard cases added.
	if least := map[bool]int{true: 90, false: 80}[*censusStep == 1]; mains == 0 || 100*verified < least*mains {
		t.Errorf("that is under %d%%", least)
	}
}
