package wyoming

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"readback/agent"
	"readback/devices"
	"readback/internal/plaintext"
	"readback/internal/words"
)

// maxSpoken is about twenty seconds of speech, in bytes. A Chinese character has three, and takes about as long as three letters.
const maxSpoken = 300

var (
	// unspeakable finds ids, addresses and raw states.
	unspeakable = regexp.MustCompile(`\b[0-9A-HJKMNP-TV-Z]{26}\b|\w+://|\bwww\.|\b\d{1,3}(\.\d{1,3}){3}\b|\w=\S|\d{4}-\d\d-\d\dT`)
	sentenceEnd = regexp.MustCompile(`[.?!;]["”]?\s+|[。？！；]`)
)

// reply is what the satellite says.
type reply struct {
	text string
	// handled is false for whatever was not done as asked, which Home Assistant takes as an error.
	handled bool
	next    turn
}

func (r reply) frame() []byte {
	if !r.handled {
		return encode("not-handled", said{Text: r.text})
	}
	return encode("handled", said{Text: r.text, Continue: r.next == asked || r.next == askedWhatToStop})
}

// listenerOf speaks the language of a sentence, as the agent's replies do.
func (s *Server) listenerOf(text string) words.Speaker {
	say := words.Speaker{Language: words.English, Device: func(id string) devices.Device {
		status, _ := s.hub.Engine.Device(speaker, id) // one that is gone has no name
		return status.Device
	}}
	if strings.ContainsFunc(text, func(r rune) bool { return unicode.Is(unicode.Han, r) }) {
		say.Language = words.Chinese
	}
	return say
}

// replyTo never speaks a model's comment, which nothing has verified.
func replyTo(result agent.Result, say words.Speaker) reply {
	r := reply{text: aloud(result, say)}
	switch result.Outcome {
	case agent.Done, agent.Answered, agent.Scheduled:
		r.handled = true
	case agent.AwaitingApproval:
		r.next = waitsForApproval
	case agent.Question:
		r.handled, r.next = true, asked
		if result.Question != "" {
			r.text = say.Join(r.text, cmp.Or(questionIn(result.Question), say.Say("What exactly do you want?", "你具体想要做什么？")))
		}
	}
	return r
}

// questionIn keeps only the last question of a model's words. Whatever it states around that is not verified.
func questionIn(text string) string {
	sentences := sentencesOf(plaintext.OneLine(text))
	for _, sentence := range slices.Backward(sentences) {
		asks := strings.HasSuffix(sentence, "?") || strings.HasSuffix(sentence, "？")
		if asks && len(sentence) <= maxSpoken && !unspeakable.MatchString(sentence) {
			return strings.ReplaceAll(sentence, "_", " ")
		}
	}
	return ""
}

func sentencesOf(text string) (sentences []string) {
	from := 0
	for _, end := range sentenceEnd.FindAllStringIndex(text, -1) {
		sentences, from = append(sentences, strings.TrimSpace(text[from:end[1]])), end[1]
	}
	if rest := strings.TrimSpace(text[from:]); rest != "" {
		sentences = append(sentences, rest)
	}
	return sentences
}

// aloud is the reply itself if that can be said. Otherwise whole sentences are left out. What is left
// could then sound better than the truth, so the verdict comes first, and the cut is stated.
func aloud(result agent.Result, say words.Speaker) string {
	text := strings.ReplaceAll(plaintext.OneLine(result.Reply), "_", " ")
	if len(text) <= maxSpoken && !unspeakable.MatchString(text) {
		return text
	}
	kept := verdict(result, say)
	rest := say.Say("There is more than I can say aloud.", "还有一些内容，就不念了。")
	for _, sentence := range sentencesOf(text) {
		if unspeakable.MatchString(sentence) {
			continue
		}
		sentence = strings.NewReplacer(";", ".", "；", "。").Replace(sentence) // a clause has one only at its end
		if len(say.Join(kept, sentence, rest)) > maxSpoken {
			break
		}
		kept = say.Join(kept, sentence)
	}
	return say.Join(kept, rest)
}

// verdict says how a task stands without any of its reply. An answer's own first sentence does that.
func verdict(result agent.Result, say words.Speaker) string {
	cause := ""
	if result.ModelError != "" { // its own words have an address, and are left out
		cause = say.Say("I got no answer from the model.", "模型没有给出回答。")
	}
	return say.Join(headline(result.Outcome, say), cause, shortfall(result.Writes, say))
}

func headline(outcome agent.Outcome, say words.Speaker) string {
	switch outcome {
	case agent.Partial:
		return say.Say("That was only partly done.", "只完成了一部分。")
	case agent.Failed:
		return say.Say("That did not work.", "没有成功。")
	case agent.AwaitingApproval:
		return say.Say("That is not done yet. It waits for a person's approval.", "还没有完成，需要有人批准。")
	case agent.Scheduled:
		return say.Say("Some of that is still to come.", "有一部分要稍后才执行。")
	case agent.Declined:
		return say.Say("I did not do that.", "我没有执行。")
	}
	return ""
}

// shortfall counts the writes that are not verified. It names the risky ones, so that no row of lamps can hide a valve.
func shortfall(writes []devices.Receipt, say words.Speaker) string {
	open := slices.DeleteFunc(slices.Clone(writes), func(r devices.Receipt) bool { return r.Outcome == devices.Verified })
	if len(open) == 0 || len(writes) == 1 {
		return ""
	}
	count := say.Say("I could not confirm {1} of {2} changes.", "{2}项操作中有{1}项没有确认。", strconv.Itoa(len(open)), strconv.Itoa(len(writes)))
	var risky []string
	for _, r := range open {
		if say.Device(r.Device).Risk != devices.Reversible {
			risky = append(risky, r.Device)
		}
	}
	if len(risky) == 0 {
		return count
	}
	return say.Join(count, say.Say("That includes {1}.", "其中包括{1}。", say.Names(risky)))
}
