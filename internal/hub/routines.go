package hub

import (
	"context"
	"io/fs"
	"testing/fstest"

	"readback/agent"
	"readback/devices"
)

type routineParts struct{}

// openRoutines returns what routines add to the agent. Nothing runs before startRoutines.
func (h *Hub) openRoutines() (agent.Options, error) { return agent.Options{}, nil }

func (h *Hub) startRoutines() {}

func (h *Hub) reloadRoutines() {}

// stopRoutines may be called before startRoutines.
func (h *Hub) stopRoutines(context.Context) {}

// Tree is the house as plain text, as far as the caller may see it.
func (h *Hub) Tree(context.Context, devices.Caller) fs.FS { return fstest.MapFS{} }
