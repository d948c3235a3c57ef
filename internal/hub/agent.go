package hub

import "readback/agent"

type agentParts struct{}

func (h *Hub) startAgent(opts agent.Options) error {
	h.Agent = agent.New(h, opts)
	return nil
}

// stopAgent may be called before startAgent.
func (h *Hub) stopAgent() {}
