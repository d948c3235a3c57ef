package tasmota_test

import (
	"strings"
	"testing"
	"time"

	"readback/devices"
	"readback/drivers/tasmota"
	"readback/internal/lab/rig/rigtest"
	"readback/simulators"
)

const valve = `devices: [{id: a, kind: valve, safety: {max_on: 30m}, driver: {type: tasmota, topic: a}}]`

// console enters a command as the owner or a rule would.
func console(h *rigtest.House, line string) {
	name, payload, _ := strings.Cut(line, " ")
	h.Must(h.Bus.Send("cmnd/a/"+name, []byte(payload), false))
	h.Pass(time.Millisecond)
}

// buttonRuns presses the button with the gateway dead, and checks the timer that the firmware starts.
func buttonRuns(h *rigtest.House, want time.Duration) {
	h.T.Helper()
	h.Body("a").Press(rigtest.State("open=true"))
	if left := h.Body("a").TimerLeft(); left != want {
		h.T.Fatalf("its button runs it for %s, want %s", left, want)
	}
}

func TestTheOwnersPulseTimeIsPutBack(t *testing.T) {
	endings := map[string]func(h *rigtest.House){
		"run out": func(h *rigtest.House) { h.Pass(6 * time.Second) },
		"shut":    func(h *rigtest.House) { h.Write("a open=false", devices.Verified) },
		"shutdown": func(h *rigtest.House) {
			h.Must(h.Stop())
			h.Up()
		},
		"crash": func(h *rigtest.House) {
			h.Must(h.Kill())
			h.Pass(time.Minute)
			h.Up()
			h.Pass(10 * time.Second)
		},
		"twice": func(h *rigtest.House) {
			h.Write("a open=true for=4s", devices.Verified)
			h.Pass(8 * time.Second)
		},
	}
	for name, end := range endings {
		for setting, owners := range map[string]time.Duration{"1900": 30 * time.Minute, "0": 0, "30": 3 * time.Second} {
			t.Run(name+" "+setting, func(t *testing.T) {
				rigtest.RunStopped(t, valve, func(_ *testing.T, h *rigtest.House) {
					console(h, "PulseTime1 "+setting)
					h.Up()
					h.Write("a open=true for=3s", devices.Verified)
					end(h)
					h.Truly("a open=false")
					h.Must(h.Kill())
					buttonRuns(h, owners)
				})
			})
		}
	}
}

func TestAShutdownInMidRunPutsPulseTimeBack(t *testing.T) {
	rigtest.Run(t, valve, func(_ *testing.T, h *rigtest.House) {
		console(h, "PulseTime1 1900")
		h.Write("a open=true for=3s", devices.Verified)
		h.Must(h.Stop())
		h.Pass(time.Second)
		buttonRuns(h, 30*time.Minute)
	})
}

func TestALostStopLeavesTheTimerRunning(t *testing.T) {
	rigtest.Run(t, valve, func(_ *testing.T, h *rigtest.House) {
		h.Write("a open=true for=1m", devices.Verified)
		h.Body("a").SetFault(simulators.Deaf, true)
		h.Write("a open=false", devices.Failed)
		h.Must(h.Kill())
		h.Pass(time.Minute)
		h.Truly("a open=false")
	})
}

func TestWatchingDoesNotCutADelay(t *testing.T) {
	const relay = `devices:
  - {id: a, kind: switch, driver: {type: tasmota, topic: a}}
  - {id: b, kind: switch, driver: {type: tasmota, topic: a, relay: 2}}
  - {id: watts, kind: sensor, class: power, driver: {type: tasmota, topic: a}}`
	for _, config := range []string{relay, valve} {
		for tenths, delay := range map[string]time.Duration{"50": 5 * time.Second, "3000": 5 * time.Minute} {
			rigtest.Run(t, config, func(t *testing.T, h *rigtest.House) {
				h.Pass(57 * time.Second) // a poll is due during the Delay
				console(h, "Backlog Power1 1; Delay "+tenths+"; Power1 0")
				h.Pass(delay + 2*time.Second)
				history := h.Body("a").History()
				if len(history) != 3 || history[2].Time.Sub(history[1].Time) != delay+200*time.Millisecond {
					t.Fatalf("with Delay %s it went through %v", tenths, history)
				}
				if events := h.Events("a"); len(events) != 2 {
					t.Errorf("the gateway saw %v, want on and off", events)
				}
			})
		}
	}
}

func TestInTheSimulatorAQuestionCutsADelay(t *testing.T) {
	rigtest.RunStopped(t, valve, func(_ *testing.T, h *rigtest.House) {
		console(h, "Backlog Power1 1; Delay 50; Power1 0")
		h.Pass(time.Second)
		console(h, "Status 11")
		h.Truly("a open=true")
		h.Pass(200 * time.Millisecond)
		h.Truly("a open=false")
	})
}

func TestAColourNeverFlashes(t *testing.T) {
	rigtest.Run(t, `devices: [{id: a, kind: light, properties: [brightness, color], driver: {type: tasmota, topic: a}}]`, func(t *testing.T, h *rigtest.House) {
		h.Write("a brightness=5 color=red", devices.Verified)
		h.Write("a color=blue", devices.Verified)
		for _, moment := range h.Body("a").History() {
			if moment.State[devices.On].Bool() && moment.State[devices.Brightness].Number() > 5 {
				t.Errorf("it shone as %s", moment.State)
			}
		}
	})
}

func TestTheLightsOfOneDeviceAreSetApart(t *testing.T) {
	for _, parts := range [][2]string{{"channel", "channel"}, {"rgb", "white"}} {
		rigtest.Run(t, `devices:
  - {id: a, kind: light, properties: [brightness], driver: {type: tasmota, topic: a, light: `+parts[0]+`}}
  - {id: b, kind: light, properties: [brightness], driver: {type: tasmota, topic: a, relay: 2, light: `+parts[1]+`}}`, func(_ *testing.T, h *rigtest.House) {
			h.Write("a brightness=20", devices.Verified)
			h.Truly("b on=false")
			h.Write("b brightness=70", devices.Verified)
			h.Truly("a brightness=20")
		})
	}
}

func TestAnIFanIsComparedInItsOwnSteps(t *testing.T) {
	rigtest.Run(t, `devices: [{id: a, kind: fan, properties: [speed], driver: {type: tasmota, topic: a, ifan: true}}]`, func(t *testing.T, h *rigtest.House) {
		for asked, truly := range map[string]float64{"5": 33, "50": 67, "90": 100} {
			h.Write("a speed="+asked, devices.Verified)
			if speed := h.Body("a").Truth()[devices.Speed].Number(); speed != truly {
				t.Errorf("speed %s is truly %g, want %g", asked, speed, truly)
			}
		}
		h.Write("a speed=100", devices.Verified)
		h.Body("a").SetFault(simulators.Stuck, true)
		h.Write("a speed=67", devices.Failed)
	})
}

func TestASensorInDeepSleepStaysAvailable(t *testing.T) {
	rigtest.Run(t, `devices: [{id: a, kind: sensor, class: temperature, driver: {type: tasmota, topic: a, sensor: DS18B20.Temperature, sleepy: true}}]`,
		func(t *testing.T, h *rigtest.House) {
			h.Body("a").Press(rigtest.State("value=21"))
			h.Pass(10 * time.Minute)
			s, _ := h.Hub.Engine.Device(rigtest.Owner, "a")
			if !s.Available || s.Evidence != devices.Reported || s.State[devices.Measured].Number() != 21 {
				t.Fatalf("it shows as %+v", s)
			}
			h.Must(h.Bus.Send("tele/a/SENSOR", []byte(`{"DS18B20":{"Temperature":null}}`), false))
			h.Pass(time.Millisecond)
			if s, _ = h.Hub.Engine.Device(rigtest.Owner, "a"); s.Evidence.Verifies() {
				t.Fatalf("after a report without a value it is still %s", s.Evidence)
			}
		})
}

func TestAReportIsNewerThanTheAnswerBeforeItInTheSameInstant(t *testing.T) {
	rigtest.Run(t, valve, func(t *testing.T, h *rigtest.House) {
		h.Must(h.Kill())
		reports := make(chan devices.Observation, 1)
		driver := tasmota.New(tasmota.Config{Topic: "a"}, h.Body("a").Device, h.Bus)
		h.Must(driver.Start(func(obs devices.Observation) {
			if obs.Evidence.Verifies() {
				reports <- obs
			}
		}))
		defer func() { h.Must(driver.Close()) }()
		answer, err := driver.Read(t.Context())
		h.Must(err)
		h.Pass(0)
		h.Body("a").Press(rigtest.State("open=true"))
		if report := <-reports; !report.Time.After(answer.Time) {
			t.Errorf("the answer is of %s, and the report of %s", answer.Time, report.Time)
		}
	})
}
