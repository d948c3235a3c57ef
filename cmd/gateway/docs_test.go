package main

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"readback/internal/config"
)

const guidesDir = "../../docs/guides"

var fenced = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")

// manual returns each page's text by its path.
func manual(t *testing.T) map[string]string {
	t.Helper()
	paths, _ := filepath.Glob("../../docs/*.md")
	guides, _ := filepath.Glob(guidesDir + "/*.md")
	if len(paths) == 0 || len(guides) == 0 {
		t.Fatal("there are no docs")
	}
	pages := map[string]string{}
	for _, path := range slices.Concat(paths, guides, []string{"../../README.md"}) {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		pages[path] = string(text)
	}
	return pages
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	t.Parallel()
	link, heading := regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]+))?\)`), regexp.MustCompile(`(?m)^#+ (.*)`)
	punctuation := regexp.MustCompile(`[^\pL\d _-]`)
	pages := manual(t)
	for path, text := range pages {
		for _, found := range link.FindAllStringSubmatch(text, -1) {
			target := path
			if found[1] != "" {
				target = filepath.Join(filepath.Dir(path), found[1])
			}
			anchors := []string{""}
			for _, title := range heading.FindAllStringSubmatch(fenced.ReplaceAllString(pages[target], ""), -1) {
				anchors = append(anchors, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-"))
			}
			if _, err := os.Stat(target); err != nil || !slices.Contains(anchors, found[2]) {
				t.Errorf("%s: %s leads nowhere", path, found[0])
			}
		}
	}
}

func TestTheManualsCommandsAndFlagsExist(t *testing.T) {
	t.Parallel()
	inline := regexp.MustCompile("`(?:sudo |bin/)?gateway ([^`]+)`")
	inBlock := regexp.MustCompile(`(?m)^(?: *- run: |\$ |\w+=\S+ )?(?:sudo |bin/)?gateway ([^#\n]+)`)
	flag := regexp.MustCompile(`--([a-z-]+)`)
	root := (&app{}).rootCommand()
	root.InitDefaultCompletionCmd()
	for path, text := range manual(t) {
		if path == commandsPage {
			continue
		}
		lines := inline.FindAllStringSubmatch(text, -1)
		for _, block := range fenced.FindAllString(text, -1) {
			lines = append(lines, inBlock.FindAllStringSubmatch(block, -1)...)
		}
		for _, line := range lines {
			cmd, rest, err := root.Find(strings.Fields(line[1]))
			if err == nil && cmd.HasSubCommands() && len(rest) > 0 && !strings.HasPrefix(rest[0], "-") {
				err = cmd.ValidateArgs(rest[:1])
			}
			if err != nil {
				t.Errorf("%s: gateway %s: %v", path, line[1], err)
			}
			for _, name := range flag.FindAllStringSubmatch(line[1], -1) {
				if name[1] != "help" && cmd.Flag(name[1]) == nil {
					t.Errorf("%s: %s has no %s", path, cmd.CommandPath(), name[0])
				}
			}
		}
	}
}

// neighbours are the devices that the manual's examples name without describing them.
var neighbours = map[string]string{
	"lawn": "preset: irrigation_zone", "beds": "preset: irrigation_zone", "zone_lawn": "preset: irrigation_zone",
	"pump": "preset: pump", "main_water": "preset: main_shutoff", "garage": "preset: garage_door",
	"flow": "kind: sensor, class: flow, properties: [value, total]", "leak": "kind: sensor, class: leak", "rain": "kind: sensor, class: rain",
}

// asConfig completes an example to a whole config. It is empty for YAML of another sort.
func asConfig(block string) string {
	key, _, _ := strings.Cut(strings.TrimSpace(block), ":")
	entry := "\n    " + strings.ReplaceAll(block, "\n", "\n    ")
	switch {
	case slices.Contains([]string{"scrape_configs", "number", "- run", "- say", "{device"}, key), isScenario(block):
		return ""
	case key == "- id" || key == "- {id":
		return "devices:" + entry
	case key == "driver":
		return "devices:\n  - id: example\n    kind: light" + entry
	case key == "safety":
		return "devices:\n  - id: example\n    kind: motor\n    properties: [on, speed, direction]\n    driver: {type: virtual}" + entry
	case key == "name":
		return "routines:\n  - id: example" + entry
	case key == "instruction":
		return "home: {latitude: 52.5, longitude: 13.4}\norders:\n  - id: example" + entry
	}
	return block
}

func isScenario(block string) bool { return strings.Contains(block, "\nconfig:") }

func TestTheManualsConfigsLoad(t *testing.T) {
	t.Parallel()
	for path, text := range manual(t) {
		for _, block := range fenced.FindAllStringSubmatch(text, -1) {
			example := asConfig(block[2])
			if block[1] != "yaml" || example == "" || filepath.Base(path) == "everyday.md" {
				continue
			}
			if fileName.MatchString(block[2]) {
				continue // a guide's whole file, which is run as it stands
			}
			if err := loadWithNeighbours(filepath.Join(t.TempDir(), "gateway.yaml"), example); err != nil {
				t.Errorf("%s:\n%s%v", path, block[2], err)
			}
		}
	}
}

// A scenario lives a week in the townhouse, so these examples are run as they are shown.
func TestTheEverydayWishesAreTheTownhousesOwn(t *testing.T) {
	t.Parallel()
	house, err := os.ReadFile("../../configs/townhouse/gateway.yaml")
	if err != nil {
		t.Fatal(err)
	}
	for _, block := range fenced.FindAllStringSubmatch(manual(t)["../../docs/everyday.md"], -1) {
		indented := strings.ReplaceAll(strings.TrimSpace(block[2]), "\n", "\n  ")
		if block[1] == "yaml" && !strings.Contains(string(house), indented) {
			t.Errorf("the townhouse lacks:\n%s", block[2])
		}
	}
}

func loadWithNeighbours(path, example string) error {
	var house struct {
		Devices []yaml.Node          `yaml:"devices"`
		Rest    map[string]yaml.Node `yaml:",inline"`
	}
	if err := yaml.Unmarshal([]byte(example), &house); err != nil {
		return err
	}
	for _, id := range slices.Sorted(maps.Keys(neighbours)) {
		var entry yaml.Node
		if err := yaml.Unmarshal([]byte("{id: "+id+", driver: {type: virtual}, "+neighbours[id]+"}"), &entry); err != nil {
			return err
		}
		if !strings.Contains(example, "- id: "+id) {
			house.Devices = append(house.Devices, *entry.Content[0])
		}
	}
	whole, err := yaml.Marshal(house)
	if err == nil {
		_, err = config.Parse(path, whole, config.Options{Simulated: true})
	}
	return err
}
