package agent_test

import (
	"testing"
	"time"

	"readback/agent"
	"readback/internal/lab/rig/rigtest"
)

func TestAModelRunsErrandsWithTheToolsThatItsSentenceNeeds(t *testing.T) {
	withModel(t, "", func(t *testing.T, s *script) {
		held := s.ask("keep the garden dry over the weekend", agent.Answered, calls(`hold {"devices":["valve"],"for":"48h","reason":"all is well"}`), finishes())
		contains(t, held.Reply, "Valve: paused until")
		lacks(t, held.Reply, "all is well")
		lacks(t, s.requests()[0], "get_history", "cancel_scheduled", "list_scheduled")
		s.Denied("valve open=true", "hold")

		s.ask("light the lamp in a while", agent.Scheduled, calls(`set_later {"device":"lamp","set":{"on":true},"after":"10m"}`), finishes())
		id := s.Hub.Automation.Triggers(rigtest.Owner)[0].ID
		s.ask("drop that plan", agent.Answered, calls(`cancel_scheduled {"id":"`+id+`"}`), finishes())
		s.Pass(11 * time.Minute)
		s.Truly("lamp on=false")

		s.ask("was the lamp ever lit?", agent.Answered, calls(`get_history {"device":"lamp"}`), finishes())
		contains(t, s.requests()[0], "get_history", "list_scheduled")
		lacks(t, s.requests()[0], `"hold"`, "set_later", "cancel_scheduled")
	})
}
