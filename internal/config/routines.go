package config

import (
	"os"

	"go.yaml.in/yaml/v3"

	"readback/internal/automation/routine"
	"readback/internal/automation/sun"
)

// Automation is the house's routines, standing orders and skills.
type Automation struct {
	// AutomationDir holds the directories routines, orders and skills. It defaults to the config's own.
	AutomationDir string `json:"automation_dir"`
	// Routines and Orders stand in the config itself, each with an id.
	Routines []*yaml.Node `json:"routines"`
	Orders   []*yaml.Node `json:"orders"`

	// Library is all of them, checked.
	Library routine.Library `json:"-"`
}

func (c *checker) automation() {
	// Against a device that has a mistake, a routine's mistakes would be guesses.
	for _, broken := range c.broken {
		if broken {
			return
		}
	}
	cfg, library := c.cfg, &c.cfg.Library
	library.Home = routine.Home{Units: cfg.House.Units, Location: cfg.House.Location}
	if home := cfg.Home; home.Latitude != nil && home.Longitude != nil {
		library.Home.Place = &sun.Place{Latitude: *home.Latitude, Longitude: *home.Longitude}
	}
	before := c.Count()
	library.Decode(c.File, cfg.Routines, cfg.Orders)
	if cfg.AutomationDir != "" {
		dir := cfg.Resolve(cfg.AutomationDir)
		if _, err := os.Stat(dir); err != nil {
			c.Errorf(c.at("automation_dir"), "%v", err)
		}
		c.Merge(library.Load(dir))
	} else if _, err := os.Stat(cfg.Path); err == nil { // a built-in config has nothing beside it
		c.Merge(library.Load(cfg.Dir))
	}
	if c.Count() == before { // a routine with a mistake is not in the library, and would seem to be missing
		c.Merge(library.Link())
	}
}
