package config

import (
	"cmp"
	"slices"
	"strings"
	"time"
	"unicode"

	"readback/devices"
	"readback/internal/config/yamlfile"
)

// The services that take alerts.
const (
	Ntfy    = "ntfy"
	Webhook = "webhook"
)

const maxAlertServices = 16

// Alert is an outside service that alerts are sent to.
type Alert struct {
	Type string `json:"type"`
	URL  string `json:"url"`
	// Token is sent as a bearer token.
	Token string `json:"token"`
}

// Heartbeat is a URL that is fetched regularly, so that an outside service notices a dead gateway.
type Heartbeat struct {
	URL   string           `json:"url"`
	Every devices.Duration `json:"every"`
}

func (c *checker) alerts() {
	if len(c.cfg.Alerts) > maxAlertServices {
		c.Errorf(c.at("alerts"), "alerts takes at most %d services", maxAlertServices)
	}
	for i, alert := range c.cfg.Alerts {
		at := yamlfile.Item(c.at("alerts"), i)
		if alert.Type != Ntfy && alert.Type != Webhook {
			c.Errorf(at, "an alert's type must be ntfy or webhook, not %.40q", alert.Type)
		}
		if strings.ContainsFunc(alert.Token, unicode.IsControl) {
			c.Errorf(at, "an alert's token must be one line of text")
		}
		if alert.URL == "" && c.opts.Simulated {
			continue
		}
		c.webURL(at, "an alert's url", alert.URL)
		if slices.ContainsFunc(c.cfg.Alerts[:i], func(other Alert) bool { return other.URL == alert.URL }) {
			c.Errorf(at, "this url is in alerts twice")
		}
	}
	c.heartbeat()
}

func (c *checker) heartbeat() {
	beat := &c.cfg.Heartbeat
	if *beat == (Heartbeat{}) {
		return
	}
	if beat.URL != "" || !c.opts.Simulated {
		c.webURL(c.at("heartbeat", "url"), "the heartbeat's url", beat.URL)
	}
	if beat.Every = cmp.Or(beat.Every, devices.Duration(time.Minute)); beat.Every.Std() < time.Second {
		c.Errorf(c.at("heartbeat", "every"), "every must be at least 1s")
	}
}
