//go:build interop

package dashboard

import (
	"regexp"
	"testing"

	"readback/simulators"
)

func TestATimelineInChinese(t *testing.T) {
	t.Parallel()
	g := startGateway(t, "devices: [{id: lamp, name: Lamp, aliases: [台灯], kind: light, driver: {type: tasmota, topic: lamp}}]")
	g.fault(t, "lamp", simulators.Stuck)
	failed := write(t, g.owner, "lamp", `{"set": {"on": true}}`)
	g.truly(t, "lamp", "on=false")
	b := newBrowser(t)
	b.resize(phone)
	b.signIn(g.owner)
	b.show("write=" + failed.ID)
	b.sees(".timeline", "attempt 1")
	b.seesNo(".technical", "")

	b.click("footer button", "中文")
	b.sees(".timeline", "最后一次读到的台灯：关着。")
	steps := eval[string](b, "[...document.querySelectorAll('.timeline p')].map(e => e.innerText).join().replace('owner', '')")
	if regexp.MustCompile(`[a-zA-Z]`).MatchString(steps) {
		t.Errorf("the steps have English: %s", steps)
	}
	b.seesNo("main", "attempt 1")
	b.click(".technical summary", "技术细节")
	b.sees(".technical", "attempt 1")
	b.inspect("write-chinese")
}
