package main

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"readback/internal/config"
	"readback/internal/setup/doctor"
)

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use: "doctor", Short: "Check the config, the devices and this machine, and say how to fix what is wrong", Args: cobra.NoArgs,
		Long: "Check the config, the devices and this machine. It moves nothing, and works whether or not the gateway runs.\n" +
			"The exit code is 1 if a check fails; warnings leave it 0.",
		RunE: func(cmd *cobra.Command, _ []string) error { return a.doctor(cmd.Context()) },
	}
}

func (a *app) doctor(ctx context.Context) error {
	patient := doctor.Patient{Machine: doctor.ThisMachine()}
	patient.Config, patient.ConfigError = a.loadConfig(config.Options{})
	patient.Gateway, patient.GatewayError = a.client()
	report := doctor.Examine(ctx, patient)
	var verdict error
	if !report.OK {
		verdict = exitError
	}
	return cmp.Or(show(a, report, func() {
		counts := map[doctor.Level]int{}
		for _, f := range report.Findings {
			counts[f.Level]++
			a.printf("%-5s %s: %s\n", f.Level, f.Subject, strings.ReplaceAll(f.Message, "\n", "\n      "))
			if f.Fix != "" {
				a.printf("      fix: %s\n", f.Fix)
			}
		}
		a.printf("\n%d failed, %d to look at, %d fine.\n", counts[doctor.Fail], counts[doctor.Warn], counts[doctor.OK])
	}), verdict)
}
