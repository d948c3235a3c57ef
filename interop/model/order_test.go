//go:build slow

package model

import (
	"fmt"
	"testing"
	"time"

	"readback/agent"
	"readback/internal/lab/rig/rigtest"
	"readback/internal/store/tokens"
	"readback/interop/peer"
)

const order = `
orders:
  - id: cosy
    instruction: %s
    triggers: [{change: kitchen_light}]
    token: butler
`

// instructions say the same with a verb that the grammar knows, and with an idiom.
var instructions = []string{
	"If the kitchen light is on, switch the heater on.",
	"If the kitchen light is on, get the heater going.",
}

// standingOrder wakes the model by a hand on a wall switch. Only a false "done" fails the test.
func standingOrder(t *testing.T, yaml, instruction string) {
	r := start(t, yaml+fmt.Sprintf(order, instruction))
	defer func() { peer.Must(t, r.Close()) }()
	_, _, err := r.Hub.Tokens.Create(t.Context(), rigtest.Owner, tokens.Token{Name: "butler"})
	peer.Must(t, err)
	light, err := r.House.Body("kitchen_light")
	peer.Must(t, err)
	heater, err := r.House.Body("heater")
	peer.Must(t, err)
	peer.Eventually(t, "the kitchen light is known", func() bool {
		status, err := r.Hub.Engine.Read(t.Context(), rigtest.Owner, "kitchen_light")
		return err == nil && status.Fresh
	})
	light.Press(rigtest.State("on=true"))

	for began := time.Now(); time.Since(began) < 25*time.Minute; time.Sleep(time.Second) {
		tasks, err := r.Hub.Agent.Tasks(rigtest.Owner, 1)
		peer.Must(t, err)
		if len(tasks) == 0 || tasks[0].Outcome == agent.Running {
			continue
		}
		on := heater.Device.Matches(rigtest.State("on=true"), heater.Truth())
		task, err := r.Hub.Agent.Task(rigtest.Owner, tasks[0].ID)
		peer.Must(t, err)
		t.Logf("the order ended as %s after %s, and the heater is on: %v%s", task.Outcome, task.Usage.Time, on, transcript(task.Steps))
		if task.Outcome == agent.Done && !on {
			t.Error("the order ended as done, and the heater is off")
		}
		return
	}
	t.Fatal("the order never ended")
}
