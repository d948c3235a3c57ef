//go:build interop

package homekit_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"readback/devices"
	"readback/internal/transport/hapconn"
	"readback/interop/peer"
)

type command struct {
	Do     string          `json:"do"`
	ID     string          `json:"id,omitempty"`
	PIN    string          `json:"pin,omitempty"`
	Values []hapconn.Value `json:"values,omitempty"`
}

type answer struct {
	Error       string              `json:"error"`
	Events      []hapconn.Value     `json:"events"`
	Values      []hapconn.Value     `json:"characteristics"`
	Accessories []hapconn.Accessory `json:"accessories"`
}

// controller is one of the scripts.
type controller struct {
	t           *testing.T
	commands    *json.Encoder
	answers     chan answer
	accessories []hapconn.Accessory
	mu          sync.Mutex
	events      map[hapconn.ID][]float64
}

func startController(t *testing.T, cmd *exec.Cmd) *controller {
	in, err := cmd.StdinPipe()
	peer.Must(t, err)
	out, err := cmd.StdoutPipe()
	peer.Must(t, err)
	cmd.Stderr = os.Stderr
	peer.Must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Kill() // it may have ended
		_ = cmd.Wait()
	})
	c := &controller{t: t, commands: json.NewEncoder(in), answers: make(chan answer, 1), events: map[hapconn.ID][]float64{}}
	go func() {
		for lines := json.NewDecoder(out); ; {
			var a answer
			if err := lines.Decode(&a); err != nil {
				c.answers <- answer{Error: "the script ended: " + err.Error()}
				return
			} else if a.Events == nil {
				c.answers <- a
			}
			c.mu.Lock()
			for _, event := range a.Events {
				c.events[event.ID] = append(c.events[event.ID], event.Value.Number())
			}
			c.mu.Unlock()
		}
	}()
	return c
}

func (c *controller) try(cmd command) answer {
	if err := c.commands.Encode(cmd); err != nil {
		return answer{Error: err.Error()}
	}
	select {
	case a := <-c.answers:
		return a
	case <-time.After(time.Minute):
		return answer{Error: "no answer"}
	}
}

func (c *controller) do(cmd command) answer {
	c.t.Helper()
	a := c.try(cmd)
	if a.Error != "" || slices.ContainsFunc(a.Values, func(v hapconn.Value) bool { return v.Failure() != hapconn.OK }) {
		c.t.Fatalf("%+v: %+v", cmd, a)
	}
	return a
}

// at finds a device's characteristic, whose type the controllers give in full.
func (c *controller) at(device, typ string) hapconn.Value {
	c.t.Helper()
	for _, a := range c.accessories {
		if !slices.ContainsFunc(a.Services[0].Characteristics, func(ch hapconn.Characteristic) bool { return ch.Value == devices.Text(device) }) {
			continue
		}
		for _, ch := range a.Services[1].Characteristics {
			if short, _, _ := strings.Cut(strings.TrimLeft(ch.Type, "0"), "-"); short == typ {
				return hapconn.Value{ID: hapconn.ID{Accessory: a.ID, Instance: ch.ID}}
			}
		}
	}
	c.t.Fatalf("%s has no characteristic %s", device, typ)
	return hapconn.Value{}
}

func (c *controller) write(at hapconn.Value, value devices.Value) answer {
	at.Value = value
	return c.try(command{Do: "write", Values: []hapconn.Value{at}})
}

func (c *controller) read(at hapconn.Value) float64 {
	c.t.Helper()
	return c.do(command{Do: "read", Values: []hapconn.Value{at}}).Values[0].Value.Number()
}

func (c *controller) heard(at hapconn.Value) []float64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Compact(slices.Clone(c.events[at.ID]))
}

func (c *controller) await(at hapconn.Value, what string, want float64) {
	c.t.Helper()
	peer.Eventually(c.t, what, func() bool {
		heard := c.heard(at)
		return len(heard) > 0 && heard[len(heard)-1] == want
	})
}
