package main

import "github.com/spf13/cobra"

func (a *app) discoverCommands() []*cobra.Command { return nil }
