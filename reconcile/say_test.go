package reconcile_test

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"readback/devices"
	. "readback/internal/lab/rig/rigtest"
	"readback/reconcile"
	"readback/simulators"
)

// The fake clock begins at midnight UTC on a Saturday, which is 08:00 at home.
const bilingual = `home: {timezone: Asia/Shanghai}
devices:
  - {id: lamp_1, name: Kitchen light, aliases: [厨房灯], kind: light, driver: {type: tasmota, topic: lamp}}
  - {id: lawn_1, name: Lawn, aliases: [草坪], kind: valve, driver: {type: tasmota, topic: lawn}, verify: {witness: {device: flow_1, above: 1}},
     safety: {max_on: 30m, min_off: 10m, budget: 40m/24h}}
  - {id: beds_1, name: Beds, aliases: [花坛], kind: valve, supplied_by: pump_1, driver: {type: tasmota, topic: beds}, safety: {max_on: 30m}}
  - {id: pump_1, name: Pump, aliases: [水泵], kind: motor, driver: {type: tasmota, topic: pump}, safety: {max_on: 1h, hours: "17:00-22:00"}}
  - {id: fill_1, name: Fill, aliases: [进水阀], kind: valve, driver: {type: tasmota, topic: fill}, safety: {max_on: 5m, requires: [{device: flow_1, above: 2}]}}
  - {id: flow_1, name: Flow, aliases: [流量计], kind: sensor, class: flow, driver: {type: mqtt, state_topic: flow, read: {topic: flow/get}}}
  - {id: leak_1, name: Cellar floor, aliases: [地下室], kind: sensor, class: leak, driver: {type: zigbee2mqtt, topic: Leak}}
trips: [{id: wet_1, when: {device: leak_1, is: {value: true}}, stop: [lawn_1]}]
`

var machineTalk = regexp.MustCompile(`[=_{]|\d\dT\d\d|\d[hms]\b`)

func TestDenialsAndFailuresAreInPlainWords(t *testing.T) {
	ranFor := func(length time.Duration) func(*House) {
		return func(h *House) {
			h.Write("lawn_1 open=true for="+length.String(), devices.Verified)
			h.Pass(length + 4*time.Second)
		}
	}
	fault := func(id string, f simulators.Fault) func(*House) {
		return func(h *House) { h.Body(id).SetFault(f, true) }
	}
	for _, test := range []struct {
		before                    func(*House)
		request, english, chinese string
	}{
		{fault("lamp_1", simulators.Stuck), "lamp_1 on=true",
			"Kitchen light is still off. I tried 3 times; check its wall switch.", "厨房灯还是关着。我试了3次，请检查它的墙上开关。"},
		{fault("lamp_1", simulators.Mute), "lamp_1 on=true", "Kitchen light did not answer", "厨房灯没有回应"},
		{fault("lawn_1", simulators.Jammed), "lawn_1 open=true", "Lawn says that it is open, but Flow shows otherwise", "但流量计显示不是这样"},
		{func(*House) {}, "lawn_1 open=true for=2h", "Lawn may run for at most 30 minutes at a time", "草坪一次最多开30分钟"},
		{ranFor(time.Minute), "lawn_1 open=true", "Lawn has to rest for 10 minutes. You can try again at 08:11.", "草坪需要休息10分钟。08:11可以再试。"},
		{func(h *House) { ranFor(30 * time.Minute)(h); h.Pass(time.Hour) }, "lawn_1 open=true for=20m",
			"Lawn gets 40 minutes in 24 hours, and only 10 minutes of that is left. You can try again from tomorrow 08:1", "只剩10分钟了。明天08:1"},
		{func(*House) {}, "beds_1 open=true", "Beds needs Pump. Pump may start only between 17:00 and 22:00. You can try again at 17:00.", "花坛需要水泵。水泵只能在17:00到22:00之间启动"},
		{func(*House) {}, "fill_1 open=true", "Fill may run only while Flow is above 2 L/min.", "只有在流量计高于2"},
		{fault("flow_1", simulators.Mute), "fill_1 open=true", "I need a fresh reading of Flow", "需要流量计的最新读数"},
		{func(h *House) { h.Body("leak_1").Press(State("value=true")); h.Pass(time.Second) }, "lawn_1 open=true",
			"Lawn was cut off for safety when Cellar floor is wet", "因为地下室有水"},
		{func(h *House) {
			friday := time.Date(2000, 1, 6, 16, 0, 0, 0, time.UTC)
			_, err := h.Hub.Engine.Hold(Owner, reconcile.HoldRequest{Group: devices.Group{Devices: []string{"lawn_1"}}, Until: friday, Reason: "new seed"})
			h.Must(err)
		}, "lawn_1 open=true", "Lawn is paused until Friday (new seed).", "草坪暂停到周五"},
	} {
		for language, want := range map[string]string{"": test.english, "zh": test.chinese} {
			Run(t, bilingual, func(t *testing.T, h *House) {
				test.before(h)
				caller := Owner
				caller.Language = language
				r, err := h.Hub.Engine.Write(t.Context(), caller, Request(test.request))
				if h.Must(err); !strings.Contains(r.Say, want) || machineTalk.MatchString(r.Say) {
					t.Errorf("%s: %s\nwant %s", r.Reason, r.Say, want)
				}
			})
		}
	}
}

func TestAnAlertSpeaksTheHomesLanguageAndHidesWhatACallerCannotSee(t *testing.T) {
	Run(t, strings.Replace(bilingual, "home: {", "home: {language: zh, ", 1), func(t *testing.T, h *House) {
		h.Body("leak_1").Press(State("value=true"))
		h.Pass(time.Second)
		if say := h.Hub.Engine.Alerts(Owner)[0].Say; say != "地下室有水，所以安全保护已经动作。已关闭：草坪。请先处理，再复位。" {
			t.Error(say)
		}
		guest := devices.Caller{Name: "guest", Role: devices.Person, Language: "en", Rights: devices.Rights{Devices: []string{"lawn_1", "beds_1"}}}
		for _, request := range []string{"lawn_1 open=true", "beds_1 open=true"} {
			r := h.WriteAs(guest, request, devices.Denied)
			if strings.Contains(r.Say, "Cellar") || strings.Contains(r.Say, "Pump") || r.Facts.When != nil || r.Facts.Supply == "pump_1" {
				t.Errorf("%s %+v", r.Say, r.Facts)
			}
		}
	})
}
