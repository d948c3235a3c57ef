package main

import (
	"context"

	"github.com/spf13/cobra"

	"readback/internal/client"
)

func (a *app) dashboardCommands() []*cobra.Command { return nil }

// printSignIn is the demo's link to the dashboard.
func (a *app) printSignIn(context.Context, *client.Client) {}
