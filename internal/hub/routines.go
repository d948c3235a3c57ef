package hub

import (
	"context"

	"readback/agent"
)

type routineParts struct{}

// openRoutines returns what routines add to the agent. Nothing runs before startRoutines.
func (h *Hub) openRoutines() (agent.Options, error) { return agent.Options{}, nil }

func (h *Hub) startRoutines() {}

func (h *Hub) reloadRoutines() {}

// stopRoutines may be called before startRoutines.
func (h *Hub) stopRoutines(context.Context) {}
