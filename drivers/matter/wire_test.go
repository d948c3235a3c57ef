package matter

import (
	"encoding/json"
	"strings"
	"testing"

	"readback/devices"
	mc "readback/internal/transport/matterconn"
)

// answers are what the simulator never says. Each is the server's cache of a node, and the answer to a read.
var answers = []struct {
	kind              devices.Kind
	class             string
	cache, read, want string
}{
	{devices.Switch, "", `"1/6/0":true`, ``, "lacks its state"},
	{devices.Switch, "", `"1/6/0":true`, `"1/6/0":{"TLVValue":null,"Reason":"UnsupportedAttribute"}`, "lacks its state"},
	{devices.Switch, "", `"1/6/0":true`, `"2/6/0":true`, "lacks its state"},
	{devices.Light, "", `"1/6/0":true,"1/8/0":9`, `"1/6/0":true,"1/8/0":null,"1/8/1":20`, "on=true moving"},
	{devices.Light, "", `"1/6/0":true`, `"1/6/0":true,"1/768/8":2,"1/768/7":250,"1/768/0":9,"1/768/1":9`, "color_temp=4000 on=true"},
	{devices.Motor, "", `"1/6/0":true,"1/512/0":1`, `"1/6/0":true,"1/8/0":100`, "on=true speed=50"},
	{devices.Fan, "", `"1/514/0":0`, `"1/514/0":3,"1/514/2":80,"1/514/3":0`, "on=false speed=0"},
	{devices.Valve, "", `"1/129/0":null`, `"1/129/4":null`, "does not know its state"},
	{devices.Valve, "", `"1/129/0":null`, `"1/129/4":2`, "open=true moving"},
	{devices.Valve, "", `"1/129/0":null`, `"1/129/4":0,"1/129/9":4`, "reports a leak"},
	{devices.Cover, "", `"1/258/65532":5`, `"1/258/10":0,"1/258/14":9990`, "position=1"},
	{devices.Cover, "", `"1/258/65532":5`, `"1/258/10":0,"1/258/14":null`, "does not know its position"},
	{devices.Cover, "", `"1/258/65532":1`, `"1/258/10":0`, "cannot tell its position"},
	{devices.Lock, "", `"1/257/0":1`, `"1/257/0":null`, "does not know its state"},
	{devices.Lock, "", `"1/257/0":1`, `"1/257/0":3`, "locked=false"},
	{devices.Thermostat, "", `"1/513/65532":35`, `"1/513/28":1,"1/513/0":null,"1/513/17":2600,"1/513/18":1800`, "mode=auto"},
	{devices.Thermostat, "", `"1/513/65532":35`, `"1/513/28":3,"1/513/17":2600,"1/513/18":1800`, "mode=cool target=26"},
	{devices.Sensor, "door", `"1/69/0":true`, `"1/69/0":true`, "value=0"},
	{devices.Sensor, "flow", `"1/1028/0":0`, `"1/1028/0":6`, "value=10"},
	{devices.Sensor, "illuminance", `"1/1024/0":0`, `"1/1024/0":20001`, "value=100"},
	{devices.Sensor, "", `"1/6/0":true,"1/144/8":0`, `"1/144/8":1500`, "value=1.5"},
}

func observe(kind devices.Kind, class, cache, read string) (devices.Observation, error) {
	node, values := mc.Node{}, mc.Values{}
	_, _ = json.Unmarshal([]byte("{"+cache+"}"), &node.Attributes), json.Unmarshal([]byte("{"+read+"}"), &values)
	b, err := bind(Config{}, devices.Device{Kind: kind, Class: class, Properties: kind.Specs()}, node)
	if err != nil {
		return devices.Observation{}, err
	}
	return b.observe(values)
}

func TestWhatIsMissingOrNullIsNoAnswer(t *testing.T) {
	for _, a := range answers {
		obs, err := observe(a.kind, a.class, a.cache, a.read)
		got := obs.State.String() + map[bool]string{true: " moving"}[obs.Moving]
		if err == nil && got != a.want || err != nil && !strings.Contains(err.Error(), a.want) {
			t.Errorf("a %s with %s reads %q, %v; want %q", a.kind, a.read, got, err, a.want)
		}
	}
}

func FuzzAnswers(f *testing.F) {
	for i, a := range answers {
		f.Add(uint8(i), a.cache, a.read)
	}
	f.Fuzz(func(t *testing.T, which uint8, cache, read string) {
		a := answers[int(which)%len(answers)]
		obs, err := observe(a.kind, a.class, cache, read)
		if _, unstorable := json.Marshal(obs.State); err == nil && unstorable != nil {
			t.Errorf("it reads %s", obs.State)
		}
	})
}

func TestEachSortOfSwitchGivesOnePress(t *testing.T) {
	for features, events := range map[string][]uint32{"1": {0}, "2": {1}, "6": {1, 3}, "30": {1, 3, 6}, "58": {1, 6}} {
		e := endpoint{number: 1, node: mc.Node{Attributes: mc.Values{{Endpoint: 1, Cluster: mc.Switch, Attribute: mc.FeatureMap}: []byte(features)}}}
		presses := ""
		for _, id := range events {
			presses += pressOf(e, &mc.Event{ID: id, Data: []byte(`{"totalNumberOfPressesCounted":1}`)})
		}
		if presses != devices.PressSingle {
			t.Errorf("the features %s give %q", features, presses)
		}
	}
}
