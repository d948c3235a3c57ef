package config

import (
	"go.yaml.in/yaml/v3"

	"readback/internal/catalog"
	"readback/internal/transport/matterconn"
)

// Matter names the server through which Matter devices are reached.
type Matter struct {
	URL string `json:"url"`
}

func (c *checker) matter() {
	if c.cfg.Matter.URL == "" {
		return
	}
	url, err := matterconn.URL(c.cfg.Matter.URL)
	if err != nil {
		c.Errorf(c.at("matter", "url"), "%v", err)
		return
	}
	c.cfg.Matter.URL = url
}

// giveServer completes a section of the matter driver. A simulation has a server of its own.
func (c *checker) giveServer(wiring catalog.Wiring, section *yaml.Node) {
	url := c.cfg.Matter.URL
	if needsOne := catalog.SetMatterServer(wiring, url); needsOne && url == "" && !c.opts.Simulated {
		c.Errorf(section, `a Matter device needs a server; add a section like matter: {url: "ws://192.168.1.10:5580/ws"}`)
	}
}
