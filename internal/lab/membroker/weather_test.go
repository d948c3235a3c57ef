package membroker

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"readback/drivers"
)

func TestWeatherKeepsOrderAndNeverRepeatsACommand(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := New()
		defer m.Close()
		got := map[string][]byte{}
		m.Subscribe("+", func(message drivers.Message) { got[message.Topic] = append(got[message.Topic], message.Payload...) })
		m.SetWeather(Weather{Lose: 0.2, Duplicate: 0.5, Delay: time.Second, Seed: 1})
		for i := range byte(200) {
			if m.Publish(context.Background(), "command", []byte{i}) != nil || m.Send("state", []byte{i}, false) != nil {
				t.Fatal("not sent")
			}
		}
		time.Sleep(time.Second)
		synctest.Wait()
		for topic, repeats := range map[string]bool{"command": false, "state": true} {
			distinct := len(slices.Compact(slices.Clone(got[topic])))
			if !slices.IsSorted(got[topic]) || distinct < 140 || distinct > 180 || (distinct < len(got[topic])) != repeats {
				t.Errorf("%s: got %v", topic, got[topic])
			}
		}
	})
}

func TestRetainedMessagesComeAgainAfterAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := New()
		defer m.Close()
		var retained []bool
		m.Subscribe("a/#", func(message drivers.Message) { retained = append(retained, message.Retained) })
		if err := m.Send("a/b", []byte("x"), true); err != nil {
			t.Fatal(err)
		}
		m.SetDown(true)
		m.SetDown(false)
		synctest.Wait()
		if !slices.Equal(retained, []bool{false, true}) {
			t.Errorf("retained flags: %v", retained)
		}
	})
}
