//go:build interop

package dashboard

import "testing"

func TestASkipIsUndone(t *testing.T) {
	t.Parallel()
	const row = "[data-upcoming='water.1']"
	g := startGateway(t, comfortableHouse())
	planned := g.cli(t, "routine", "triggers", "--json")
	b := newBrowser(t)
	b.resize(phone)
	b.signIn(g.owner)
	b.show("next")
	b.click(row+" button", "Skip next")
	b.sees(row, "Skipped:")
	if g.cli(t, "routine", "triggers", "--json") == planned {
		t.Fatal("nothing was skipped")
	}
	b.reload()
	b.sees(row+" button", "Undo skip")
	b.inspect("next-skipped")
	b.resize(phone)
	b.doubleTap(row+" button", "Undo skip")
	b.sees(row, "That run is back.")
	b.seesNo(row, "Skipped:")
	b.seesNo(row+" button", "Undo skip")
	if now := g.cli(t, "routine", "triggers", "--json"); now != planned {
		t.Errorf("the plan was %s, and is %s", planned, now)
	}
}
