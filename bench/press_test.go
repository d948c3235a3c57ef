//go:build slow

package bench

import (
	"testing"
	"time"

	"readback/drivers"
	"readback/internal/config"
	"readback/internal/lab/rig"
)

const toggledLamp = `
devices:
  - {id: lamp, kind: light, driver: {type: tasmota, topic: lamp}}
  - {id: key, kind: button, driver: {type: mqtt, topic: key}}
routines:
  - {id: flip, triggers: [{press: key, action: single}], steps: [{device: lamp, toggle: true}]}
`

func BenchmarkPressToCommand(b *testing.B) {
	const presses, pause = 200, 150 * time.Millisecond // within the limit on a button's presses
	cfg, err := config.Parse("gateway.yaml", []byte(toggledLamp), config.Options{Simulated: true})
	must(b, err)
	cfg.DataDir = b.TempDir()
	r, err := rig.New(cfg, nil)
	must(b, err)
	b.Cleanup(func() { must(b, r.Close()) })
	must(b, r.Start())
	commanded := make(chan time.Time, presses)
	r.Bus.Subscribe("cmnd/lamp/Power1", func(drivers.Message) { commanded <- time.Now() })
	time.Sleep(time.Second)
	var millis []float64
	for range presses {
		pressed := time.Now()
		must(b, r.Bus.Send("key", []byte("single"), false))
		select {
		case at := <-commanded:
			millis = append(millis, at.Sub(pressed).Seconds()*1000)
		case <-time.After(5 * time.Second):
			b.Fatal("a press gave no command")
		}
		time.Sleep(pause)
	}
	report("from press to command: median %.2f ms, 99%% within %.2f ms, worst %.2f ms", quantile(millis, 0.5), quantile(millis, 0.99), quantile(millis, 1))
}
