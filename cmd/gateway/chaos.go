package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"strconv"

	"github.com/spf13/cobra"

	"readback/devices"
	"readback/internal/config/yamlfile"
	"readback/internal/lab/chaos"
	"readback/internal/lab/scenario/oracle"
)

// maxCampaign is more writes than anyone will wait for.
const maxCampaign = 1_000_000_000

func (a *app) chaosCommand() *cobra.Command {
	campaign := chaos.Campaign{Path: "the seed's house"}
	var variantName string
	var baselines, shrink bool
	command := &cobra.Command{
		Use: "chaos", Short: "Run random writes and faults, and check the promises against the simulators' truth", Args: cobra.NoArgs,
		Long: "Run random writes and faults on a house that each seed draws, or on the one that --config names.\n" +
			"If a promise is broken, the exit code is 1 and a scenario that reproduces it is printed.",
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if campaign.Writes < 1 || campaign.Writes > maxCampaign || campaign.Jobs < 1 || campaign.Jobs > 256 {
				return devices.Errorf(devices.ErrInvalid, "--writes must be from 1 to %d, and --jobs from 1 to 256", maxCampaign)
			}
			if campaign.Variant, err = chaos.ParseVariant(variantName); err != nil {
				return err
			}
			if a.configPath != "" {
				campaign.Path = a.configPath
				if campaign.Config, err = yamlfile.ReadAll(a.configPath); err != nil {
					return devices.Errorf(devices.ErrInvalid, "%v", err)
				}
			}
			return a.runCampaign(cmd.Context(), campaign, baselines, shrink)
		},
	}
	flags := command.Flags()
	flags.Uint64Var(&campaign.Seed, "seed", 1, "the first seed")
	flags.IntVar(&campaign.Writes, "writes", 10*chaos.WritesPerSeed, fmt.Sprintf("how many writes to ask for; each seed has %d", chaos.WritesPerSeed))
	flags.IntVar(&campaign.Jobs, "jobs", runtime.GOMAXPROCS(0), "how many seeds run side by side")
	flags.BoolVar(&baselines, "baselines", false, "also run the same seeds as send-and-assume and as trust-the-ack")
	flags.BoolVar(&shrink, "reproduce", true, "search for a short scenario that reproduces the first finding")
	flags.StringVar(&variantName, "variant", string(chaos.Whole), fmt.Sprint("take a part of the gateway out: ", chaos.Variants()[1:]))
	return command
}

func (a *app) runCampaign(ctx context.Context, campaign chaos.Campaign, baselines, reproduce bool) error {
	defer debug.SetGCPercent(debug.SetGCPercent(400)) // a campaign makes much garbage and keeps little
	told := 0
	campaign.Progress = func(r chaos.Report) {
		for ; r.Variant == campaign.Variant && told < len(r.Findings); told++ {
			_, _ = fmt.Fprintf(a.errOut, "found in seed %d: %s on %s\n", r.Findings[told].Seed, r.Findings[told].Breach, r.Findings[told].Device)
		}
		if r.Seeds%50 == 0 {
			_, _ = fmt.Fprintf(a.errOut, "%s: %d seeds, %d writes, %d seeds failing\n", r.Variant, r.Seeds, r.Writes, r.Failing)
		}
	}
	variants := []chaos.Variant{campaign.Variant}
	if baselines {
		variants = append(variants, chaos.SendAndAssume, chaos.TrustTheAck)
	}
	var out struct {
		Reports  []chaos.Report `json:"reports"`
		Scenario string         `json:"scenario,omitempty"`
	}
	var err error
	for i := 0; i < len(variants) && err == nil; i++ {
		each := campaign
		each.Variant = variants[i]
		var report chaos.Report
		if report, err = each.Run(ctx); report.Seeds > 0 {
			out.Reports = append(out.Reports, report)
		}
	}
	if len(out.Reports) == 0 {
		return err
	}
	findings := out.Reports[0].Findings
	if len(findings) > 0 && err == nil && reproduce {
		out.Scenario, err = campaign.Reproduce(ctx, findings[0])
	}
	err = errors.Join(err, show(a, out, func() {
		a.table(campaignTable(out.Reports))
		for _, finding := range findings {
			a.printf("seed %d: %s\n", finding.Seed, finding.Violation)
		}
		if out.Scenario != "" {
			a.printf("\n# Save this, and run it with: gateway sim run --trace FILE\n%s", out.Scenario)
		}
	}))
	if len(findings) > 0 {
		return cmp.Or[error](err, exitError)
	}
	return err
}

func campaignTable(reports []chaos.Report) (rows [][]string) {
	text := func(label string, cell func(chaos.Report) string) {
		row := []string{label}
		for _, r := range reports {
			row = append(row, cell(r))
		}
		rows = append(rows, row)
	}
	count := func(label string, cell func(chaos.Report) int) {
		text(label, func(r chaos.Report) string { return strconv.Itoa(cell(r)) })
	}
	text("", func(r chaos.Report) string { return string(r.Variant) })
	count("seeds", func(r chaos.Report) int { return r.Seeds })
	count("writes", func(r chaos.Report) int { return r.Writes })
	for _, outcome := range []devices.Outcome{devices.Verified, devices.Failed, devices.Unknown, devices.Denied, devices.Superseded} {
		count("  "+string(outcome), func(r chaos.Report) int { return r.Outcomes[outcome] })
	}
	count("writes sent", func(r chaos.Report) int { return r.Sent })
	count("guarded starts and pulses", func(r chaos.Report) int { return r.Starts })
	count("seeds with a broken promise", func(r chaos.Report) int { return r.Failing })
	for _, breach := range oracle.Breaches() {
		count("  "+string(breach), func(r chaos.Report) int { return r.Breaches[breach] })
	}
	count("jammed where no witness could tell", func(r chaos.Report) int { return r.Unseeable })
	count("false alarms: failed, but done", func(r chaos.Report) int { return r.FailedButDone })
	count("false alarms: unknown, but done", func(r chaos.Report) int { return r.UnknownButDone })
	count("answers judged", func(r chaos.Report) int { return r.Answers })
	count("rescued by a retry", func(r chaos.Report) int { return r.Rescued })
	text("longest overrun of max_on", func(r chaos.Report) string { return r.Overrun.String() })
	text("  with nothing in the way", func(r chaos.Report) string { return r.CalmOverrun.String() })
	text("simulated time", func(r chaos.Report) string { return r.Simulated.String() })
	text("real time", func(r chaos.Report) string { return r.Took.String() })
	return rows
}
