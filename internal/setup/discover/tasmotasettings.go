package discover

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	"readback/drivers"
	"readback/drivers/tasmota"
)

// maxTasmotas bounds the devices that one scan asks.
const maxTasmotas = 2000

// askTasmotas asks each newly announced device with relays how they are set. Without a payload these only answer.
func (s *scan) askTasmotas(ctx context.Context) error {
	s.mu.Lock()
	var fresh []tasmotaConfig
	for _, topic := range s.topics("tasmota/discovery/", "/config") {
		if !s.askedTasmota[topic] && len(s.askedTasmota) < maxTasmotas {
			s.askedTasmota[topic] = true
			fresh = append(fresh, s.announced(topic))
		}
	}
	s.mu.Unlock()
	for _, t := range fresh {
		cmnd, stat := t.config().Base(tasmota.Cmnd), t.config().Base(tasmota.Stat)
		questions := t.questions()
		if len(questions) == 0 || drivers.CheckTopic("topic", cmnd) != nil || drivers.CheckTopic("topic", stat) != nil {
			continue
		}
		s.cancels = append(s.cancels, s.bus.Subscribe(stat+"+", func(m drivers.Message) { s.keepSettings(stat, m) }))
		for _, question := range questions {
			if err := s.bus.Publish(ctx, cmnd+question, nil); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t tasmotaConfig) questions() (questions []string) {
	for i, kind := range t.outputs() {
		if kind == tasmotaRelay {
			questions = append(questions, fmt.Sprint("PulseTime", i+1))
		}
	}
	if len(questions) == 0 || t.Topic == "" {
		return nil
	}
	return append(questions, "PowerOnState")
}

func (s *scan) keepSettings(stat string, m drivers.Message) {
	const longestAnswer, mostSettings = 200, 64
	if len(m.Payload) > longestAnswer {
		return
	}
	answer := decode[map[string]json.RawMessage](m.Payload)
	maps.DeleteFunc(answer, func(key string, _ json.RawMessage) bool {
		return key != "PowerOnState" && !strings.HasPrefix(key, "PulseTime")
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(answer) > 0 && len(s.settings[stat]) < mostSettings {
		maps.Copy(answer, s.settings[stat])
		s.settings[stat] = answer
	}
}

// tasmotaSetting returns what a relay's own settings say of its load, if anything.
func (s *scan) tasmotaSetting(cfg tasmota.Config) *doubt {
	settings := s.settings[cfg.Base(tasmota.Stat)]
	answer := settings[fmt.Sprint("PulseTime", max(cfg.Relay, 1))]
	pulseTime := decode[struct{ Set int }](answer).Set
	_, _ = fmt.Sscan(decode[string](answer), &pulseTime) // only older firmware says "700 (Active 0)"
	switch state := decode[int](settings["PowerOnState"]); {
	case pulseTime > 0:
		return &doubt{pulsed, fmt.Sprint("its PulseTime is ", pulseTime)}
	case state == 1 || state >= 4:
		return &doubt{alwaysOn, fmt.Sprint("its PowerOnState is ", state)}
	}
	return nil
}
