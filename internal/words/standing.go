package words

import (
	"slices"

	"readback/devices"
)

// namesOf says a sentence about the halts that pass a test, or nothing if none does.
func (s Speaker) namesOf(halts []devices.Halt, test func(devices.Halt) bool, english, chinese string) string {
	var ids []string
	for _, h := range halts {
		if test(h) {
			ids = append(ids, h.Device)
		}
	}
	if len(ids) == 0 {
		return ""
	}
	return s.Say(english, chinese, s.Names(ids))
}

// Halts says what an emergency stop has come to, the worst first. It leaves out what is confirmed and never ran.
func (s Speaker) Halts(halts []devices.Halt) string {
	open := func(h devices.Halt) bool { return !h.Confirmed && !h.NoStop }
	idle := func(h devices.Halt) bool { return h.WasIdle && !h.Runs }
	halted := func(h devices.Halt) bool { return h.Confirmed && !h.WasIdle }
	text := s.Join(
		s.namesOf(halts, func(h devices.Halt) bool { return open(h) && !idle(h) },
			"Not confirmed, and may still be running: {1}. Go and look.", "未确认停止，可能还在运行：{1}。请去看一下。"),
		s.unstoppable(halts),
		s.namesOf(halts, func(h devices.Halt) bool { return open(h) && idle(h) },
			"Not confirmed, but at rest when last heard: {1}.", "未确认，但上次报告时没有运行：{1}。"),
		s.namesOf(halts, func(h devices.Halt) bool { return halted(h) && h.WasRunning }, "Stopped: {1}.", "已停止：{1}。"),
		s.namesOf(halts, func(h devices.Halt) bool { return halted(h) && !h.WasRunning },
			"Found at rest after the stop: {1}.", "紧急停止后已确认静止：{1}。"),
	)
	if text == "" && len(halts) > 0 {
		return s.namesOf(halts, idle, "At rest already: {1}.", "原本就没有运行：{1}。")
	}
	return text
}

func (s Speaker) unstoppable(halts []devices.Halt) string {
	return s.Join(
		s.namesOf(halts, func(h devices.Halt) bool { return h.NoStop && h.Runs },
			"Moving, and cannot be stopped from here: {1}. Keep clear.", "正在动，而且无法从这里停止：{1}。请远离。"),
		s.namesOf(halts, func(h devices.Halt) bool { return h.NoStop && !h.Runs },
			"Was moving, and could not be stopped from here: {1}.", "当时正在动，没能从这里停止：{1}。"),
	)
}

// standingTrip says what is so now. Nothing is called shut without evidence.
func (s Speaker) standingTrip(facts devices.Facts) string {
	cause := s.Say("{1}, so a safety cut-off has acted.", "{1}，所以安全保护已经动作。", s.Condition(*facts.When))
	next := s.Say("See to the cause, and then reset it.", "请先处理，再复位。")
	unheard := slices.ContainsFunc(facts.Readings, func(w devices.Word) bool { return w.Old })
	if facts.Over || unheard {
		cause = s.Say("A safety cut-off has acted.", "安全保护已经动作。")
	}
	if unheard {
		next = s.Say("Go and look. A sensor that is dead can be written off, and then guards nothing.", "请去看一下。传感器如果坏了，可以不等它直接复位，之后它就不再起保护作用。")
	}
	if facts.Over {
		next = s.Say("Reset it once you have seen to the cause.", "处理好之后请复位。")
	}
	sentences := []string{cause}
	for _, word := range facts.Readings[:min(len(facts.Readings), maxListed)] {
		// The cause has named the reading, unless that is a number or one of several.
		namedAlready := len(facts.When.Is) > 0 && !facts.Over && !unheard
		switch name, state := s.Name(word.Device), s.State(word.Device, word.State); {
		case namedAlready, len(word.State) == 0:
		case word.Old:
			sentences = append(sentences, s.Say("{1} was {2} when last heard, and no longer answers.", "{1}上次报告{2}，现在没有回应。", name, state))
		default:
			sentences = append(sentences, s.Say("{1} is {2} now.", "{1}现在{2}。", name, state))
		}
	}
	return s.Join(append(sentences,
		s.namesOf(facts.Halts, func(h devices.Halt) bool { return !h.Confirmed && !h.NoStop && h.Runs },
			"Not shut yet: {1}. If that lasts, go and shut it yourself.", "还没有关闭：{1}。如果一直这样，请去手动关闭。"),
		s.namesOf(facts.Halts, func(h devices.Halt) bool { return !h.Confirmed && !h.NoStop && !h.Runs },
			"Not confirmed: {1}. Go and look.", "还没有确认关闭：{1}。请去看一下。"),
		s.unstoppable(facts.Halts),
		s.namesOf(facts.Halts, func(h devices.Halt) bool { return h.Confirmed }, "Shut off: {1}.", "已关闭：{1}。"),
		next,
	)...)
}

// approval says what a yes would do, which may be more, or for less long, than was asked.
func (s Speaker) approval(facts devices.Facts) string {
	asked := *facts.Request
	if o := facts.Obstacle; o != nil {
		denial := devices.Receipt{
			Device: asked.Device, Set: asked.Set, Action: asked.Action, Portions: asked.Portions, For: asked.For,
			Outcome: devices.Denied, Rule: o.Rule, RetryAfter: o.RetryAfter, Facts: o.Facts,
		}
		var rest string
		if len(facts.Covers) > 0 {
			rest = s.Say("A yes would still allow its routine to {1}.", "批准后，它的例程仍然可以{1}。", s.wishes(facts.Covers))
		}
		return s.Join(s.Say("{1} asks to {2}, which would be refused now.", "{1}想要{2}，但现在会被拒绝。", facts.By, s.Wish(asked)), s.Receipt(denial), rest)
	}
	all := append([]devices.Request{asked}, facts.Covers...)
	asAsked := slices.EqualFunc(facts.Moves, all, func(move, req devices.Request) bool { return move.For == req.For })
	if len(facts.Moves) == 0 || asAsked {
		return s.Say("{1} asks to {2}. Approve or deny it.", "{1}想要{2}，请批准或拒绝。", facts.By, s.wishes(all))
	}
	return s.Say("{1} asks to {2}. That will {3}. Approve or deny it.", "{1}想要{2}。批准后会{3}。请批准或拒绝。",
		facts.By, s.Wish(asked), s.wishes(facts.Moves))
}

// maxTroubles is how many writes that went wrong a summary spells out.
const maxTroubles = 3

// Receipts sums up the writes to a group, in a few sentences however many there are.
func (s Speaker) Receipts(receipts []devices.Receipt) string {
	var verified, rest, sentences []string
	for _, r := range receipts {
		switch {
		case r.Outcome == devices.Verified:
			verified = append(verified, r.Device)
		case len(sentences) < maxTroubles:
			sentences = append(sentences, s.Receipt(r))
		default:
			rest = append(rest, r.Device)
		}
	}
	if len(rest) > 0 {
		sentences = append(sentences, s.Say("Not confirmed either: {1}.", "同样没有确认的还有：{1}。", s.Names(rest)))
	}
	if len(verified) > 0 {
		sentences = append(sentences, s.Say("Confirmed: {1}.", "已确认：{1}。", s.Names(verified)))
	}
	return s.Join(sentences...)
}
