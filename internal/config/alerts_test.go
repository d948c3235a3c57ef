package config_test

import (
	"strings"
	"testing"

	"readback/internal/config"
)

func TestAlertServicesAreChecked(t *testing.T) {
	const lamp = "\ndevices: [{id: lamp, kind: light, driver: {type: tasmota, topic: lamp}}]"
	for _, test := range []struct {
		yaml      string
		simulated bool
		problem   string
	}{
		{`alerts: [{type: ntfy, url: "${READBACK_UNSET}"}]`, true, ""},
		{`heartbeat: {url: "${READBACK_UNSET}", every: 5m}`, true, ""},
		{`alerts: [{type: ntfy, url: "https://a.test/secret"}, {type: webhook, url: "http://b.test", token: x}]`, false, ""},
		{`alerts: [{type: ntfy}]`, false, "must begin with http"},
		{`alerts: [{type: ntfy, url: "a.test/secret"}]`, true, "must begin with http"},
		{`alerts: [{type: sms, url: "https://a.test/secret"}]`, false, "ntfy or webhook"},
		{`alerts: [{type: ntfy, url: "https://a.test", token: "secret\n"}]`, false, "one line"},
		{`alerts: [{type: ntfy, url: "https://a.test/secret"}, {type: ntfy, url: "https://a.test/secret"}]`, false, "twice"},
		{`heartbeat: {every: 5m}`, false, "must begin with http"},
		{`heartbeat: {url: "https://a.test/secret", every: 10ms}`, false, "at least 1s"},
	} {
		_, err := config.Parse("gateway.yaml", []byte(test.yaml+lamp), config.Options{Simulated: test.simulated})
		if (err == nil) != (test.problem == "") || (err != nil && (!strings.Contains(err.Error(), test.problem) || strings.Contains(err.Error(), "secret"))) {
			t.Errorf("%s: %v; want %q", test.yaml, err, test.problem)
		}
	}
}
