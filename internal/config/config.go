// Package config reads and checks the gateway's one config file.
package config

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"
	_ "time/tzdata" // a small Pi image may have no zone files

	"go.yaml.in/yaml/v3"

	"readback/devices"
	"readback/internal/catalog"
	"readback/internal/config/yamlfile"
	"readback/internal/words"
	"readback/reconcile"
	"readback/safety"
)

// MaxDevices is the most that one gateway takes.
const MaxDevices = 20_000

// Config is a checked config, with its defaults filled in.
type Config struct {
	DataDir       string        `json:"data_dir"`
	Home          Home          `json:"home"`
	HTTP          HTTP          `json:"http"`
	MQTT          MQTT          `json:"mqtt"`
	Journal       Journal       `json:"journal"`
	Backup        *Backup       `json:"backup"`
	LLM           LLM           `json:"llm"`
	HomeAssistant HomeAssistant `json:"home_assistant"`
	HomeKit       *HomeKit      `json:"homekit"`
	Wyoming       *Wyoming      `json:"wyoming"`
	Matter        Matter        `json:"matter"`
	GPIO          GPIO          `json:"gpio"`
	Alerts        []Alert       `json:"alerts"`
	Heartbeat     Heartbeat     `json:"heartbeat"`
	Automation

	// Path is the file that this came from, and Dir is where its relative paths begin.
	Path, Dir string          `json:"-"`
	House     reconcile.House `json:"-"`
	// Keys are those that the wirings name.
	Keys catalog.Keys `json:"-"`
}

// Home says where the house is.
type Home struct {
	Timezone string `json:"timezone"`
	// Language is that of alerts, and of sentences for a caller that has named none.
	Language word `json:"language"`
	// TemperatureUnit is that of sentences: celsius or fahrenheit. Everything else is in °C.
	TemperatureUnit word     `json:"temperature_unit"`
	Latitude        *float64 `json:"latitude"`
	Longitude       *float64 `json:"longitude"`
	// TrustClock believes the clock after a reboot even if nothing has synchronised it.
	TrustClock bool `json:"trust_clock"`
}

// Journal bounds the history.
type Journal struct {
	Keep      devices.Duration `json:"keep"`
	MaxWrites int              `json:"max_writes"`
}

// document is the file's shape.
type document struct {
	Config
	Devices []*yaml.Node          `json:"devices"`
	Budgets []safety.SharedBudget `json:"budgets"`
	Trips   []safety.Trip         `json:"trips"`
}

// Options change how a file is read.
type Options struct {
	// Simulated takes an unset environment variable as empty, and opens no file that the config names.
	Simulated bool
}

// Load reads a config file. Mistakes in it come back as yamlfile.Problems.
func Load(path string, opts Options) (*Config, error) {
	data, err := yamlfile.ReadAll(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, data, opts)
}

// Parse is Load for a file's contents.
func Parse(path string, data []byte, opts Options) (*Config, error) {
	file, err := yamlfile.Parse(path, data)
	if err != nil {
		return nil, err
	}
	file.Env = func(name string) (string, bool) {
		value, set := os.LookupEnv(name)
		return value, set || opts.Simulated
	}
	var doc document
	yamlfile.Decode(file, file.Root, &doc)
	c := &checker{File: file, opts: opts, cfg: &doc.Config, index: map[string]int{}, broken: map[string]bool{}}
	c.cfg.Path, c.cfg.Dir = path, filepath.Dir(path)
	c.cfg.DataDir = c.cfg.Resolve(cmp.Or(c.cfg.DataDir, "data"))
	c.cfg.Keys = catalog.Keys{}
	c.matter()
	c.house(doc)
	c.home()
	c.http()
	c.mqtt()
	c.llm()
	c.homeAssistant()
	c.homeKit()
	c.wyoming()
	c.gpio()
	c.markNamesakes()
	c.alerts()
	c.backup()
	c.automation()
	if err := file.Err(); err != nil {
		return nil, err
	}
	return new(*c.cfg), nil // a copy, which does not keep the parsed file alive
}

// Resolve makes a path in the config relative to the config's own directory.
func (c *Config) Resolve(path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(c.Dir, path)
}

// CountDevices says how many there are, in words.
func (c *Config) CountDevices() string {
	if len(c.House.Units) == 1 {
		return "1 device"
	}
	return strconv.Itoa(len(c.House.Units)) + " devices"
}

// checker fills in a config's defaults and notes its mistakes. Each section has a method.
type checker struct {
	*yamlfile.File
	opts Options
	cfg  *Config
	// index and nodes locate each device, and broken marks those with mistakes of their own.
	index  map[string]int
	nodes  []*yaml.Node
	broken map[string]bool
}

// at is the node under the root's keys, or the nearest one above it.
func (c *checker) at(keys ...string) *yaml.Node { return yamlfile.At(c.Root, keys...) }

func (c *checker) home() {
	c.cfg.House.Language = string(c.cfg.Home.Language)
	if !slices.Contains([]string{"", words.English, words.Chinese}, c.cfg.House.Language) {
		c.Errorf(c.at("home", "language"), "language must be en or zh, not %.40q", c.cfg.Home.Language)
	}
	home := c.cfg.Home
	c.cfg.House.Fahrenheit = home.TemperatureUnit == "fahrenheit"
	if !slices.Contains([]word{"", "celsius", "fahrenheit"}, home.TemperatureUnit) {
		c.Errorf(c.at("home", "temperature_unit"), "temperature_unit must be celsius or fahrenheit, not %.40q", home.TemperatureUnit)
	}
	c.cfg.House.Location = time.Local
	if home.Timezone != "" {
		location, err := time.LoadLocation(home.Timezone)
		if err != nil {
			c.Errorf(c.at("home", "timezone"), "unknown timezone %.40q; write it like Europe/Berlin", home.Timezone)
		}
		c.cfg.House.Location = location
	}
	switch lat, lon := home.Latitude, home.Longitude; {
	case (lat == nil) != (lon == nil):
		c.Errorf(c.at("home"), "give both latitude and longitude, or neither")
	case lat != nil && (*lat < -90 || *lat > 90 || *lon < -180 || *lon > 180):
		c.Errorf(c.at("home", "latitude"), "latitude must be from -90 to 90, and longitude from -180 to 180")
	}
	if limit := c.cfg.Journal.MaxWrites; limit != 0 && limit < 1000 {
		c.Errorf(c.at("journal", "max_writes"), "max_writes must be at least 1000")
	}
}
