package main

import "github.com/spf13/cobra"

func (a *app) evalCommands() []*cobra.Command { return nil }
