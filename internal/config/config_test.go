package config_test

import (
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"readback/configs"
	"readback/internal/config"
)

func parseText(text string) (*config.Config, error) {
	return config.Parse("house.yaml", []byte(text), config.Options{})
}

func TestEveryMistakeIsReportedAtOnceWithItsLine(t *testing.T) {
	_, err := parseText(`mqtt: {pasword: x, username: "${READBACK_TEST_UNSET}"}
devices:
  - id: Porch Light
    kind: lihgt
    driver: {type: tasmota, topic: porch}
  - id: valve
    kind: valve
    driver: {type: tasmota, topic: "a/#"}
  - id: valve
    kind: switch
    driver: {type: tasmot}
  - id: pump
    preset: pump
    driver: {type: virtual}
    safety:
      rate: often
      requires: [{device: vlave, is: {open: true}}]
  - {id: door, preset: garage_door, driver: {type: tasmota, topic: g, pulse: 1s}}
trips:
  - {id: t, when: {device: pump, is: {open: true}}, stop: []}
`)
	want := []string{
		`house.yaml:1: unknown key "pasword"; did you mean "password"?`,
		`house.yaml:1: the environment variable READBACK_TEST_UNSET is not set`,
		`house.yaml:3: the id "Porch Light" may have only a-z, 0-9 and _, up to 64; try porch_light`,
		`house.yaml:4: unknown kind "lihgt"; did you mean "light"?`,
		`house.yaml:6: valve is an irreversible valve without a time limit`,
		`house.yaml:8: driver: topic "a/#" must not contain`,
		`house.yaml:9: the id "valve" is already used on line 6`,
		`house.yaml:11: unknown driver "tasmot"; did you mean "tasmota"?`,
		`house.yaml:16: rate: "often" is not a rate`,
		`house.yaml:17: there is no device "vlave"; did you mean "valve"?`,
		`house.yaml:18: door is irreversible and can give no evidence`,
		`house.yaml:20: pump has no property "open"`,
		`house.yaml:20: a trip needs devices to stop`,
	}
	if err == nil {
		t.Fatal("no error")
	}
	got := strings.Split(err.Error(), "\n")
	for i, line := range want {
		if len(got) != len(want) || !strings.HasPrefix(got[i], line) {
			t.Fatalf("got\n%s\nwant at %d: %s", err, i, line)
		}
	}
}

const cleanConfig = `devices:
  - id: lamp
    name: Küche 灯
    kind: light
    driver: {type: virtual, state: {on: true}}
  - id: valve
    kind: valve
    essential: false
    driver: {type: tasmota, topic: Garden}
    safety: {max_on: 30m, rate: 4/1h, hours: "05:00-22:00"}
`

func TestFilesAsPeopleSaveThemReadTheSame(t *testing.T) {
	want, err := parseText(cleanConfig)
	if err != nil {
		t.Fatal(err)
	}
	utf16 := func(order unicode.Endianness, bom unicode.BOMPolicy) string {
		text, _ := unicode.UTF16(order, bom).NewEncoder().String(cleanConfig)
		return text
	}
	edited := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(cleanConfig) }
	for name, text := range map[string]string{
		"BOM":            "\ufeff" + cleanConfig,
		"CRLF":           edited("\n", "\r\n"),
		"UTF-16":         utf16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16, no BOM": utf16(unicode.BigEndian, unicode.IgnoreBOM),
		"words":          edited("true", "ON", "false", "no"),
		"letter case":    edited("kind: light", "Kind: Light", "tasmota", "Tasmota", "max_on", "Max-On"),
		"units":          edited("30m", "30 min", "4/1h", "4 per hour", "05:00-22:00", "5:00 – 22:00"),
		"decomposed":     edited("ü", "u\u0308"),
		"pasted":         edited("    ", "\u00a0\u00a0\u00a0\u00a0"),
		"markers":        "---\n" + cleanConfig + "---\n",
	} {
		got, err := parseText(text)
		if err != nil || !reflect.DeepEqual(got.House, want.House) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAFileThatCannotBeReadNamesTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                                               "empty",
		"devices:\n\t- id: a\n":                          ":2: this line is indented with a tab",
		"devices:\n  - name: K\xfcche\n":                 ":2: this line is not UTF-8",
		"devices: []\n---\ndevices: []\n":                "second YAML document",
		"devices: []\ndevices: []\n":                     "given twice",
		"```yaml\ndevices: []\n```\n":                    ":1: this is Markdown",
		"- a\n":                                          "needs keys with values",
		"http: {listen: 8470}\ndevices: []":              "is not an address",
		"mqtt: {listen: ':1883'}\ndevices: []":           "needs credentials",
		"mqtt: {url: 'http://u:hunter2@h'}\ndevices: []": "not a broker's address",
		"devices: []\ntrips: [{id: t, when: &c {all: [*c]}}]\n": "nests or repeats too much",
	} {
		if _, err := parseText(text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: %v, want %q", text, err, want)
		}
	}
}

func TestAVariableIsOnlyEverAValue(t *testing.T) {
	t.Setenv("READBACK_TEST_SECRET", "a: b\n# {c}")
	cfg, err := parseText("mqtt:\n  password: ${READBACK_TEST_SECRET}\ndevices: []")
	if err != nil || cfg.MQTT.Password != "a: b\n# {c}" {
		t.Errorf("%+v, %v", cfg, err)
	}
}

func TestAPresetGivesDefaultsThatTheEntryOverrides(t *testing.T) {
	cfg, err := parseText("devices: [{id: a, preset: irrigation_zone, driver: {type: virtual}, safety: {max_on: 5m}}]")
	if err != nil {
		t.Fatal(err)
	}
	if l := cfg.House.Units[0].Limits; l.MaxOn.Limit() != 5*time.Minute || l.Rate.String() != "6/1h" {
		t.Errorf("%+v", l)
	}
	for _, preset := range config.Presets() {
		if _, err := parseText("devices: [{id: a, preset: " + preset + ", driver: {type: virtual}}]"); err != nil {
			t.Errorf("%s: %v", preset, err)
		}
	}
}

func TestTheExampleHousesAreValid(t *testing.T) {
	paths, _ := filepath.Glob("../../configs/*.yaml")
	if len(paths) == 0 {
		t.Fatal("there are no examples")
	}
	for _, path := range paths {
		if _, err := config.Load(path, config.Options{Simulated: true}); err != nil {
			t.Error(err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(cleanConfig))
	f.Add(configs.Demo)
	f.Fuzz(func(t *testing.T, data []byte) {
		if cfg, err := config.Parse("/nonexistent/house.yaml", data, config.Options{Simulated: true}); (cfg == nil) == (err == nil) {
			t.Errorf("%v, %v", cfg, err)
		}
	})
}

func TestASlipOfTheHandIsNamedOnItsOwnLine(t *testing.T) {
	const more = "  - {id: z, kind: light, driver: {type: virtual}}\n"
	for text, want := range map[string]string{
		cleanConfig + "  - id: b\n   kind: light\n" + more:                  ":12: not valid YAML",
		cleanConfig + " - id: b\n" + more:                                   ":11: not valid YAML",
		cleanConfig + "   kind: light":                                      ":11: not valid YAML",
		cleanConfig + "    min_off: 5m\n":                                   `:11: unknown key "min_off"; it goes under safety`,
		cleanConfig + "mqtt:\nusername: me\n":                               `:12: unknown key "username"; it goes under mqtt`,
		cleanConfig + "  - id:b\n    kind:light\n":                          "a space between a key and its value",
		cleanConfig + "  - {id: b, kind: light, driver: {type: “virtual”}}": ":11: “virtual” is in curly quotes",
		"devices:\n  porch:\n    kind: light\n":                             ":2: devices is a list",
	} {
		if _, err := parseText(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngave %v, want %q", text, err, want)
		}
	}
}
