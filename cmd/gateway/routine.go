package main

import "github.com/spf13/cobra"

func (a *app) routineCommands() []*cobra.Command { return nil }
