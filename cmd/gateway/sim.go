package main

import "github.com/spf13/cobra"

func (a *app) simCommands() []*cobra.Command { return nil }
