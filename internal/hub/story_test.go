package hub_test

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"readback/devices"
	. "readback/internal/lab/rig/rigtest"
	"readback/internal/store/journal"
	"readback/simulators"
)

// inChinese words a write's steps, and checks that each has a sentence without English.
func inChinese(h *House, c devices.Caller, id string) []string {
	h.T.Helper()
	c.Language = "zh"
	record, err := h.Hub.Engine.Explain(h.T.Context(), c, id)
	h.Must(err)
	says := h.Hub.WordSteps(c, record)
	for i, step := range record.Steps {
		if says[i] == "" || regexp.MustCompile(`[a-zA-Z{]`).MatchString(says[i]) {
			h.T.Errorf("%s, %s: %q", step.Stage, step.Detail, says[i])
		}
	}
	return says
}

func TestEachStepOfAWriteIsToldInChinese(t *testing.T) {
	Run(t, home, func(t *testing.T, h *House) {
		owner := Owner
		owner.Name = "主人"
		told := func(r devices.Receipt, texts ...string) { t.Helper(); shows(h, inChinese(h, owner, r.ID), texts...) }
		told(h.WriteAs(owner, "lawn open=true for=5m", devices.Verified), "收到主人的请求：打开草坪5分钟。", "都允许", "第1次尝试", "证实了结果", "草坪现在开着")
		h.Crash() // so that the gateway shuts it, and not its own timer
		h.Pass(time.Minute)
		told(devices.Receipt{ID: h.Events("lawn")[1].Write}, "为了安全，网关要关闭草坪。", "停止指令")

		asked := h.WriteAs(devices.Caller{Name: "助手", Role: devices.Agent}, "freezer on=false", devices.AwaitingApproval)
		told(asked, "需要有人批准", "!已由")
		_, err := h.Hub.Engine.Approve(t.Context(), owner, asked.ID, true)
		h.Must(err)
		told(asked, "需要有人批准", "已由主人批准")
		told(h.WriteAs(owner, "lawn open=true for=1h", devices.Denied), "!都允许", "!发送")

		h.Body("lamp").SetFault(simulators.Stuck, true)
		failed := h.WriteAs(owner, "lamp on=true", devices.Failed)
		h.Crash()
		told(failed, "第2次尝试", "最后一次读到的台灯：关着。", "台灯还是关着")
		h.Must(h.Hub.Reload(h.Config(strings.Replace(home, "id: lamp", "id: reading_lamp", 1))))
		told(failed, "收到主人的请求：打开台灯。")
	})
}

func TestAStepNamesNoWitnessThatTheReaderMayNotSee(t *testing.T) {
	Run(t, home, func(t *testing.T, h *House) {
		guest := devices.Caller{Name: "客人", Role: devices.Person, Rights: devices.Rights{Devices: []string{"lawn"}}}
		h.Body("flow").SetFault(simulators.Offline, true)
		r := h.WriteAs(guest, "lawn open=true", devices.Unknown)
		shows(h, inChinese(h, Owner, r.ID), "水表没能证实", "!证实了")
		shows(h, inChinese(h, guest, r.ID), "另一个设备没能证实", "!水表")
	})
}

func TestAStoryEndsWithWhatTrulyEndedTheWrite(t *testing.T) {
	Run(t, home, func(t *testing.T, h *House) {
		owner, assistant := Owner, devices.Caller{Name: "助手", Role: devices.Agent}
		owner.Name = "主人"
		refused := h.WriteAs(assistant, "freezer on=false", devices.AwaitingApproval)
		_, err := h.Hub.Engine.Approve(t.Context(), owner, refused.ID, false)
		h.Must(err)
		shows(h, inChinese(h, owner, refused.ID), "当时的结果", "被主人拒绝了")

		cancelled := h.WriteAs(assistant, "freezer on=false", devices.AwaitingApproval)
		_, err = h.Hub.Engine.EmergencyStop(t.Context(), owner)
		h.Must(err)
		shows(h, inChinese(h, owner, cancelled.ID), "因为停止指令而取消", "!新的指令")
	})
}

func TestAStorySaysWhenItIsOfAnEarlierWiring(t *testing.T) {
	const house = `devices: [{id: tap, name: 水龙头, preset: irrigation_zone, driver: {type: tasmota, topic: old}}]`
	Run(t, house, func(t *testing.T, h *House) {
		opened := h.Write("tap open=true", devices.Verified)
		h.Must(h.Hub.Reload(h.Config(strings.Replace(house, "old", "new", 1))))
		h.Pass(time.Second)
		stops, err := h.Hub.Journal.Writes(t.Context(), journal.Filter{By: "safety", Limit: 1})
		h.Must(err)
		shows(h, inChinese(h, Owner, stops[0].ID), "改设置之前接的那个水龙头")

		h.Must(h.Hub.Reload(h.Config("devices: []")))
		record, err := h.Hub.Engine.Explain(t.Context(), Owner, opened.ID)
		h.Must(err)
		shows(h, h.Hub.WordSteps(Owner, record), "Asked by owner", "tap", "!another device")
	})
}
