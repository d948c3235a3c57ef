//go:build slow

package esphome

import (
	"slices"
	"testing"

	"readback/devices"
	"readback/internal/transport/espconn"
	"readback/internal/transport/redial"
	"readback/interop/peer"
)

func TestCost(t *testing.T) {
	withGarden(t, plainly, func(_ *node, h *peer.House) {
		conn, err := espconn.Dial(t.Context(), redial.TCP, plainHost, nil)
		peer.Must(t, err)
		defer conn.Close()
		bare := func(name string, command func(*espconn.Request, bool)) func(bool) {
			e := conn.Node.Entities[slices.IndexFunc(conn.Node.Entities, func(e *espconn.Entity) bool { return e.Name == name && e.Device == "" })]
			return func(on bool) {
				request := e.Command()
				command(request, on)
				peer.Must(t, conn.Send(request))
				for shown := !on; shown != on; {
					states, err := conn.Read(t.Context(), e)
					peer.Must(t, err)
					shown = states[0].Bool(2) // a switch's state, or a valve's position
				}
			}
		}
		h.CompareCost(t, "plug", devices.On, bare("Plug", func(r *espconn.Request, on bool) { r.Bool(2, on) }))
		h.CompareCost(t, "tap", devices.Open, bare("Tap", func(r *espconn.Request, on bool) { r.Has(2).Float(3, devices.Bool(on).Number()) }))
	})
}
