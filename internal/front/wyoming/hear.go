package wyoming

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"readback/agent"
	"readback/devices"
	"readback/internal/words"
)

const (
	// answerWait bounds one sentence. Home Assistant waits for five minutes, and nobody stands there that long.
	answerWait = 2 * time.Minute
	// turnLasts is how long Home Assistant keeps a conversation.
	turnLasts = 5 * time.Minute
	maxTurns  = 256
)

// speaker is everybody who speaks. No token can have this name.
var speaker = devices.Caller{Name: "voice assistant", Role: devices.Agent, Via: "wyoming"}

// Whole sentences that the grammar leaves to whoever has a person's rights, or that name nothing.
var (
	assents   = strings.Split("yes,yes please,yeah,yep,ok,okay,sure,do it,go ahead,是,是的,好,好的,对,可以,行", ",")
	approvals = strings.Split("approve,approve it,approve that,approved,i approve,yes approve,yes approve it,yes i approve,confirm,confirmed,allow it,批准,我批准,同意,我同意,确认", ",")
	resumes   = strings.Split("resume,resume everything,reset the emergency stop,lift the emergency stop,恢复,解除紧急停止,解除急停", ",")
	bareStops = strings.Split("stop,stop it,stop that,stop stop,stop now,please stop,halt,停,停止,停下,停下来,快停,快停下", ",")
)

// bare is a sentence without its case and punctuation, which speech to text adds as it likes.
func bare(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return unicode.IsSpace(r) || unicode.IsPunct(r) }), " ")
}

// hear answers one sentence.
func (s *Server) hear(ctx context.Context, c *connection, in data) reply {
	ask := agent.Ask{Text: in.Text, Area: s.noteHeard(in.Context), Conversation: conversationOf(c.peer, in.Context), Spoken: true}
	say, last := s.listenerOf(in.Text), s.turns.take(ask.Conversation)
	if last == askedWhatToStop {
		ask.Text = s.completeStop(ask, say)
	}
	var r reply
	switch sentence := bare(in.Text); {
	case slices.Contains(approvals, sentence), slices.Contains(assents, sentence) && last == waitsForApproval:
		r = reply{text: say.Say("I cannot take an approval by voice. Use the dashboard.", "不能用语音批准，请在控制面板上批准。"), next: waitsForApproval}
	case slices.Contains(resumes, sentence):
		r = reply{text: say.Say("I cannot lift a stop or a hold by voice. Use the dashboard.", "不能用语音解除停止或暂停，请在控制面板上操作。")}
	case slices.Contains(bareStops, sentence):
		r = s.stopSomething(ctx, ask, say)
	default:
		r = s.ask(ctx, c, ask, say)
	}
	s.turns.put(ask.Conversation, r.next)
	return r
}

// completeStop takes a bare name as what to stop. Any other sentence stays as it is.
func (s *Server) completeStop(ask agent.Ask, say words.Speaker) string {
	stop := agent.Ask{Text: say.Say("stop {1}", "停止{1}", ask.Text), Area: ask.Area}
	if !s.hub.Agent.OnlyStops(speaker, ask) && s.hub.Agent.OnlyStops(speaker, stop) {
		return stop.Text
	}
	return ask.Text
}

// conversationOf falls back on the satellite for a client that keeps no conversations. Its length is bounded.
func conversationOf(peer netip.Addr, from setting) string {
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(peer.String()+"\n"+cmp.Or(from.Conversation, from.Satellite, from.Device))))
}

func (s *Server) ask(ctx context.Context, c *connection, ask agent.Ask, say words.Speaker) reply {
	ctx, cancel := context.WithTimeout(ctx, answerWait)
	defer cancel()
	if s.hub.Agent.OnlyStops(speaker, ask) || !s.takeSeat(c, cancel) {
		ask.Engine = agent.Grammar
	}
	defer s.leaveSeat(c)
	result, err := s.hub.Agent.Ask(ctx, speaker, ask)
	switch {
	case errors.Is(err, devices.ErrBusy):
		return reply{text: say.Say("I am too busy for that just now, and changed nothing. Plain commands still work.", "现在太忙了，没有做任何改动。简单的指令仍然可以用。")}
	case err != nil:
		return reply{text: say.Say("I did not catch that, and changed nothing.", "我没有听清，没有做任何改动。")}
	}
	return replyTo(result, say)
}

// stopSomething takes a bare "stop". It ends the sentences under way, so that no slow model acts after it,
// and stops what the conversation is about. If that is nothing, it asks.
func (s *Server) stopSomething(ctx context.Context, ask agent.Ask, say words.Speaker) reply {
	s.mu.Lock()
	for _, other := range s.connections {
		if other.interrupt != nil {
			other.interrupt()
		}
	}
	s.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, answerWait)
	defer cancel()
	ask.Engine = agent.Grammar
	if result, err := s.hub.Agent.Ask(ctx, speaker, ask); err == nil && result.Outcome != agent.Declined {
		return replyTo(result, say)
	}
	question := say.Say(`What shall I stop? Name it, or say "emergency stop".`, "要停下什么？请说设备的名字，或者说“紧急停止”。")
	return reply{text: question, handled: true, next: askedWhatToStop}
}

// turn is how a conversation's last reply left it.
type turn int

const (
	closed turn = iota
	waitsForApproval
	asked
	askedWhatToStop
)

// turns are the conversations that are not closed.
type turns struct {
	mu   sync.Mutex
	open map[string]datedTurn
}

type datedTurn struct {
	turn turn
	time time.Time
}

func (t *turns) take(conversation string) turn {
	t.mu.Lock()
	defer t.mu.Unlock()
	last := t.open[conversation]
	delete(t.open, conversation)
	if time.Since(last.time) > turnLasts {
		return closed
	}
	return last.turn
}

func (t *turns) put(conversation string, next turn) {
	if next == closed {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.open == nil {
		t.open = map[string]datedTurn{}
	}
	if len(t.open) >= maxTurns {
		delete(t.open, slices.MinFunc(slices.Collect(maps.Keys(t.open)), func(a, b string) int { return t.open[a].time.Compare(t.open[b].time) }))
	}
	t.open[conversation] = datedTurn{next, time.Now()}
}
