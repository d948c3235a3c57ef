package peer

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"readback/devices"
	"readback/internal/client"
	"readback/internal/front/api"
)

// CompareCost switches a device in turn through the gateway's HTTP API and with bare, which sends the
// command and reads until the state shows. It prints the two medians and their ratio.
func (h *House) CompareCost(t testing.TB, id string, power devices.Property, bare func(on bool)) {
	const rounds = 60
	through := func(on bool) {
		r, err := client.Post[devices.Receipt](t.Context(), h.Client, "/v1/devices/"+id+"/writes", api.Write{Set: devices.State{power: devices.Bool(on)}})
		if err != nil || r.Outcome != devices.Verified {
			t.Fatalf("%+v, %v", r, err)
		}
	}
	var took [2][]time.Duration
	for range rounds {
		for i, write := range []func(bool){through, bare} {
			began := time.Now()
			write(true)
			write(false)
			took[i] = append(took[i], time.Since(began)/2)
			time.Sleep(150 * time.Millisecond) // so that the reports of one do not slow the other
		}
	}
	verified, plain := slices.Sorted(slices.Values(took[0]))[rounds/2], slices.Sorted(slices.Values(took[1]))[rounds/2]
	fmt.Printf("COST %s: verified %s, bare %s, ratio %.2f\n", id, verified.Round(10*time.Microsecond), plain.Round(10*time.Microsecond), float64(verified)/float64(plain))
}
