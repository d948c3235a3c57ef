package agent

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"slices"

	"readback/agent/internal/chat"
	"readback/devices"
)

// A model is warned when it has done the same thing this often, and must conclude when it does it once more.
const warnAt = 2

// ruts counts what a model does again and again.
type repeatDetector struct {
	// Calls and Errors are counted by a checksum, once a turn.
	Calls  map[uint32]repeat `json:"calls,omitempty"`
	Errors map[uint32]repeat `json:"errors,omitempty"`
	Talks  int               `json:"talks,omitempty"`
}

type repeat struct{ Count, Turn int }

func count(repeats *map[uint32]repeat, text string, turn int) int {
	if *repeats == nil {
		*repeats = map[uint32]repeat{}
	}
	key := crc32.ChecksumIEEE([]byte(text))
	if old := (*repeats)[key]; old.Turn != turn {
		(*repeats)[key] = repeat{old.Count + 1, turn}
	}
	return (*repeats)[key].Count
}

// watchRepeats returns a warning for a model that is getting stuck, and makes one that is stuck conclude.
func (j *job) watchRepeats(call chat.Call, result string, err error) (warning string) {
	if call.Name == toolFinish && err == nil {
		return ""
	}
	var arguments map[string]json.RawMessage
	if json.Unmarshal([]byte(call.Arguments), &arguments) == nil {
		call.Arguments = string(encode(arguments))
	}
	if call.Name != toolRead && call.Name != toolGetWrite {
		result = "" // only reading again is progress if the answer has changed
	}
	times, what := count(&j.Repeats.Calls, call.Name+call.Arguments+result, j.usage.Turns), "repeats the same call"
	if err != nil {
		if n := count(&j.Repeats.Errors, err.Error(), j.usage.Turns); n > times {
			times, what = n, "meets the same error again and again"
		}
	}
	if n := flips(j.writes); n > times {
		times, what = n, "switches a device back and forth"
	}
	if times > warnAt && j.Limit == "" {
		j.Limit = "the model " + what
	}
	if times == warnAt {
		return fmt.Sprintf("This task %s. Do something else, or call finish.", what)
	}
	return ""
}

// flips counts how often the device that was written last has been turned to another setting, once it has returned to an earlier one.
func flips(writes []devices.Receipt) int {
	var settings []string
	for _, r := range writes {
		if r.Sent && r.Device == writes[len(writes)-1].Device {
			settings = append(settings, r.Request().String())
		}
	}
	settings = slices.Compact(settings)
	if returns := len(settings) - len(slices.Compact(slices.Sorted(slices.Values(settings)))); returns > 0 {
		return returns + 1
	}
	return 0
}
