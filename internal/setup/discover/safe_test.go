package discover_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"readback/devices"
	"readback/drivers"
	"readback/internal/lab/rig/rigtest"
	"readback/internal/setup/discover"
)

// plug finds a Zigbee relay with a name and a model's description.
func plug(t *testing.T, name, model string) discover.Device {
	list := fmt.Appendf(nil, `[{"friendly_name":%q,"definition":{"description":%q,"exposes":[{"type":"switch","features":[{"property":"state","access":7}]}]}}]`, name, model)
	return scan(t, []drivers.Message{{Topic: "zigbee2mqtt/bridge/devices", Payload: list}}, discover.Options{}).Devices[0]
}

func TestWhatIsInDoubt(t *testing.T) {
	for _, name := range []string{
		"Sump", "wine_fridge", "Heat lamp", "EV charger", "Gartenpumpe", "Garagentor", "HotWater", "Pool", "Front door", "NAS", "Table saw", "水泵", "冰箱", "Veg bed",
	} {
		if d := plug(t, name, "Smart plug"); !d.Undecided || !strings.Contains(d.Decide, "its name has") {
			t.Errorf("%s is not left undecided for its name: %s", name, d.Decide)
		}
	}
	for _, name := range []string{"TV", "Garage light", "Pool lamp", "Outdoor socket", "Gateway shelf", "Bed side", "Desk fan", "Monitor", "Dining", "WiFi speaker"} {
		if d := plug(t, name, "Waterproof plug and Zigbee router"); d.Undecided {
			t.Errorf("%s is undecided: %s", name, d.Decide)
		}
	}
}

func TestNamesIdsAndRoomsAreThoseThatPeopleSay(t *testing.T) {
	for name, want := range map[string]string{
		"kid's_light":              "Kid's light|kids_light|Kids' room",
		"LivingRoomLamp":           "Living Room Lamp|living_room_lamp|Living room",
		"Master bedroom TV":        "Master bedroom TV|master_bedroom_tv|Master bedroom",
		"Kitchen/Kitchen radio":    "Kitchen radio|kitchen_radio|Kitchen",
		"first_floor/landing/lamp": "Landing lamp|landing_lamp|Landing",
		"Outside lights":           "Outside lights|outside_lights|Outside",
	} {
		if d := plug(t, name, ""); d.Name+"|"+d.ID+"|"+d.Area != want {
			t.Errorf("%s became %s|%s|%s, want %s", name, d.Name, d.ID, d.Area, want)
		}
	}
}

func TestTheFoundConfigIsSafeUnedited(t *testing.T) {
	risky := strings.Fields("upstairs_lights unit_1 unit_2 chest_freezer veg_bed boiler plug_3 well_pump panel plug4 aux_1 circulation_fan heater drip_line")
	rigtest.Run(t, readFile(t, "testdata/found.yaml"), func(t *testing.T, h *rigtest.House) {
		h.WriteAs(rigtest.Assistant, "circulation_fan on=true", devices.AwaitingApproval)
		for _, id := range append(risky, "path_lights") {
			h.Body(id).Press(devices.State{h.Body(id).Device.Kind.Power(): devices.Bool(true)})
		}
		h.Pass(5 * time.Second)
		for _, s := range h.Hub.Engine.Devices(rigtest.Owner) {
			if (devices.Group{}).Includes(s.Device) && s.Off() != nil {
				_, err := h.Hub.Engine.Write(context.Background(), rigtest.Owner, devices.Request{Device: s.ID, Set: s.Off()})
				h.Must(err)
			}
		}
		h.Truly("path_lights on=false")
		_, err := h.Hub.Engine.EmergencyStop(context.Background(), rigtest.Owner)
		h.Must(err)
		h.Pass(time.Minute)
		for _, id := range risky {
			if on, _ := h.Body(id).Device.Running(h.Body(id).Truth()); !on {
				t.Errorf("%s was switched off", id)
			}
		}
		h.Truly("garage_door position=0")
	})
}

func TestFoundDevicesWork(t *testing.T) {
	rigtest.Run(t, readFile(t, "testdata/found.yaml"), func(_ *testing.T, h *rigtest.House) {
		for _, write := range []string{
			"dining_lamp brightness=40", "radio on=true", "drip_line position=60", "shelf_2 brightness=9", "kids_light color=red",
			"kids_light_white color_temp=3000", "bedroom_ceiling_fan speed=50", "panel on=true", "side_door position=100",
		} {
			h.Write(write, devices.Verified)
			h.Truly(write)
		}
	})
}

func TestAddingOnlyInserts(t *testing.T) {
	const toy = "{id: toy, kind: light, driver: {type: virtual, state: {on: false}}}"
	added := []discover.Device{plug(t, "Freezer", "Plug"), plug(t, "TV", "Plug")}
	for _, text := range []string{
		"# top\ndevices:\n  - " + toy + " # mine\n  # - {id: old}\n\n# about http\nhttp: {listen: \"127.0.0.1:1\"}\n",
		"devices:\n- " + toy, "devices:\r\n    - " + toy + "\r\n# end\r\n", "---\ndevices:\n  - " + toy + "\n...\n",
		"devices: [] # none yet\ndata_dir: d\n", "devices: [" + toy + "]\n", "\ufeffdevices:\n  -\n    " + toy + "\n",
		"{\n \"data_dir\": \"é[\", \"devices\": [\n ]\n}",
	} {
		grown, err := discover.Add("", []byte(text), added)
		if err != nil {
			t.Errorf("%q: %v", text, err)
			continue
		}
		if units := parse(t, string(grown)).House.Units; len(units) != 2+strings.Count(text, "id: toy") {
			t.Errorf("it has %d devices:\n%s", len(units), grown)
		}
		rest := string(grown)
		for _, word := range strings.Fields(strings.NewReplacer("[", " ", "]", " ").Replace(text)) {
			var found bool
			if _, rest, found = strings.Cut(rest, word); !found {
				t.Fatalf("%q is lost from:\n%s", word, grown)
			}
		}
	}
	for _, text := range []string{"devices: [" + strings.Replace(toy, "toy", "tv", 1) + "]", "devices: 3", "http: {}", "devices: [\n"} {
		if grown, err := discover.Add("", []byte(text), added); err == nil {
			t.Errorf("%q was made into %q", text, grown)
		}
	}
}
