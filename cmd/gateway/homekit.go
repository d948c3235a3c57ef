package main

import "github.com/spf13/cobra"

func (a *app) homeKitCommands() []*cobra.Command { return nil }
