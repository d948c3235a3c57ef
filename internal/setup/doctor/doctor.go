// Package doctor checks a config, its devices and the machine, and says how to fix what it finds.
// It moves nothing and claims no pin.
package doctor

import (
	"context"
	"errors"
	"slices"
	"time"

	"readback/internal/client"
	"readback/internal/config"
	"readback/internal/front/api"
)

// patience bounds each question to something outside the process.
const patience = 5 * time.Second

// Level says how much a finding matters.
type Level string

// The levels. Only Fail spoils a report.
const (
	OK   Level = "ok"
	Note Level = "note"
	Warn Level = "warn"
	Fail Level = "fail"
)

// Finding is the result of one check. Each warning and failure has a fix.
type Finding struct {
	Level   Level  `json:"level"`
	Subject string `json:"subject"`
	Message string `json:"message"`
	Fix     string `json:"fix,omitempty"`
}

// Report is everything that was found.
type Report struct {
	OK       bool      `json:"ok"`
	Findings []Finding `json:"findings"`
}

// Patient is what is examined. Config and Gateway are each nil if their error is not.
type Patient struct {
	Config       *config.Config
	ConfigError  error
	Gateway      *client.Client
	GatewayError error
	Machine      Machine
}

type exam struct {
	Patient
	// running is nil unless the gateway answered.
	running *api.Status
}

// Examine runs every check that the config calls for.
func Examine(ctx context.Context, p Patient) Report {
	e := &exam{Patient: p}
	findings := slices.Concat(e.config(), e.gateway(ctx), e.clock())
	if e.Config != nil {
		findings = slices.Concat(findings, e.disk(), e.backups(), e.certificate(), e.networks(), e.voice(ctx), e.models(ctx), e.pins(), e.house(ctx), e.decisions(ctx))
	}
	failed := slices.ContainsFunc(findings, func(f Finding) bool { return f.Level == Fail })
	return Report{OK: !failed, Findings: findings}
}

func (e *exam) config() []Finding {
	if e.ConfigError != nil {
		return []Finding{{Fail, "config", e.ConfigError.Error(), "correct it and run the doctor again, since the other checks need it"}}
	}
	return []Finding{{OK, "config", e.Config.Path + " has " + e.Config.CountDevices(), ""}}
}

func (e *exam) gateway(ctx context.Context) []Finding {
	const start = "start it: sudo systemctl start readback, or gateway serve"
	if e.GatewayError != nil {
		return []Finding{{Warn, "gateway", "it cannot be asked: " + e.GatewayError.Error(), start}}
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	status, err := client.Get[api.Status](ctx, e.Gateway, "/v1/status")
	var refused *client.Error
	if errors.As(err, &refused) {
		return []Finding{{Fail, "gateway", "it refuses: " + err.Error(), "unset READBACK_TOKEN, or set it to a token of this gateway"}}
	} else if err != nil {
		return []Finding{{Warn, "gateway", err.Error(), start}}
	}
	e.running = &status
	findings := []Finding{{OK, "gateway", "it answers at " + e.Gateway.URL, ""}}
	if status.Simulated {
		findings = append(findings, Finding{Warn, "gateway", "it is a simulation, so the readings below say nothing of real devices", "to check those, end it and unset READBACK_URL and READBACK_TOKEN"})
	}
	if status.Storage != "" {
		findings = append(findings, Finding{Fail, "journal", status.Storage, "after a restore or a loss, look at the house and run: gateway resume; if it cannot be written, free or replace the card"})
	}
	findings = append(findings, unreadable(status)...)
	if status.EmergencyStop != nil {
		findings = append(findings, Finding{Warn, "gateway", "the emergency stop is latched", "when it is safe, run: gateway resume"})
	}
	return findings
}
