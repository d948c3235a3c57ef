package agent_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"readback/agent"
	"readback/devices"
	"readback/internal/lab/rig/rigtest"
	"readback/simulators"
)

// sort is a kind of thing as people speak of it. Words come as English, Chinese.
type sort struct {
	noun, config string
	hanzi        string
	property     devices.Property
	// words has the state in which the property is zero, and then the other.
	words [2][2]string
}

var sorts = []sort{
	{"light", "kind: light", "灯", devices.On, [2][2]string{{"off", "关着"}, {"on", "开着"}}},
	{"fan", "kind: fan", "风扇", devices.On, [2][2]string{{"off", "关着"}, {"on", "开着"}}},
	{"door", "kind: lock", "门", devices.Locked, [2][2]string{{"unlocked", "没锁"}, {"locked", "锁着"}}},
	{"curtain", "kind: cover, class: curtain", "窗帘", devices.Position, [2][2]string{{"closed", "关着"}, {"open", "开着"}}},
}

var rooms = [][2]string{{"kitchen", "厨房"}, {"bedroom", "卧室"}, {"office", "办公室"}, {"balcony", "阳台"}}

type thing struct {
	id         string
	sort, room int
}

// statement is what a question says of some things. It is judged only of a world in which every state is known.
type statement func(active map[string]bool) bool

// asking makes a question's words and its meaning together, without any of the product's code.
type asking struct {
	*rand.Rand
	things []thing
	zh     bool
}

func (a asking) either(english, chinese string, parts ...any) string {
	forms := strings.Split(map[bool]string{false: english, true: chinese}[a.zh], "|")
	text := forms[a.IntN(len(forms))]
	for i, part := range parts {
		text = strings.ReplaceAll(text, fmt.Sprint("$", i+1), fmt.Sprint(part))
	}
	return text
}

func (a asking) words(t thing, active bool) (noun, room, state string) {
	s, pair := sorts[t.sort], sorts[t.sort].words[0]
	if active {
		pair = s.words[1]
	}
	if a.zh {
		return s.hanzi, rooms[t.room][1], pair[1]
	}
	return s.noun, rooms[t.room][0], pair[0]
}

func (a asking) count(keep func(thing) bool, state bool) func(map[string]bool) (in, of int) {
	return func(active map[string]bool) (in, of int) {
		for _, t := range a.things {
			if keep(t) {
				of++
			}
			if keep(t) && active[t.id] == state {
				in++
			}
		}
		return in, of
	}
}

func (a asking) question() (string, statement) {
	t, u := a.things[a.IntN(len(a.things))], a.things[a.IntN(len(a.things))]
	state, other := a.IntN(2) == 0, a.IntN(2) == 0
	noun, room, word := a.words(t, state)
	noun2, room2, word2 := a.words(u, other)
	say := func(english, chinese string) string {
		return a.either(english, chinese, noun, room, word, noun2, room2, word2)
	}
	kin := a.count(func(x thing) bool { return x.sort == t.sort }, state)
	elsewhere := a.count(func(x thing) bool { return x.sort == t.sort && x.room != t.room }, state)
	some := func(count func(map[string]bool) (int, int)) statement {
		return func(w map[string]bool) bool { in, _ := count(w); return in > 0 }
	}
	every := func(count func(map[string]bool) (int, int)) statement {
		return func(w map[string]bool) bool { in, of := count(w); return in == of }
	}
	_, others := elsewhere(nil)
	switch form := a.IntN(9); {
	case form == 0:
		return say("are any $1s $3?|is any $1 $3|are there any $1s $3|is there a $1 $3|are any of the $1s still $3|any $1s $3?|check if any $1s are $3",
			"有$1$3吗|有没有$1$3|还有$1$3吗|家里有$1$3吗"), some(kin)
	case form == 1:
		return say("are all the $1s $3|is every $1 $3?|are the $1s all $3|tell me whether all $1s are $3", "所有的$1都$3吗|$1都$3吗|$1是不是都$3"), every(kin)
	case form == 2 && !a.zh:
		return say("are none of the $1s $3|are no $1s $3|is no $1 $3", ""), func(w map[string]bool) bool { return !some(kin)(w) }
	case form == 3 && others > 0:
		return say("are all the $1s $3 except the $2|apart from the $2, are all $1s $3|is every $1 but the $2 $1 $3", "除了$2，所有的$1都$3吗"), every(elsewhere)
	case form == 4 && others > 0:
		return say("are any $1s $3 other than the $2 $1|is any $1 except the $2 $1 $3", "除了$2，有$1$3吗"), some(elsewhere)
	case form == 5:
		return say("is the $2 $1 $3 and the $5 $4 $6|is the $2 $1 $3, and is the $5 $4 $6?", "$2$1$3而且$5$4$6吗"),
			func(w map[string]bool) bool { return w[t.id] == state && w[u.id] == other }
	case form == 6:
		return say("is the $2 $1 $3 or the $5 $4 $6|is the $2 $1 $3 or is the $5 $4 $6", "$2$1$3或者$5$4$6吗"),
			func(w map[string]bool) bool { return w[t.id] == state || w[u.id] == other }
	case form == 7 && !a.zh:
		return say("is the $2 $1 not $3|is the $1 in the $2 not $3", ""), func(w map[string]bool) bool { return w[t.id] != state }
	}
	return say("is the $2 $1 $3|is the $1 in the $2 still $3?|did I leave the $2 $1 $3", "$2$1$3吗|$2的$1是不是$3"), func(w map[string]bool) bool { return w[t.id] == state }
}

// verdict tries every state that the silent things could be in.
func verdict(holds statement, active map[string]bool, silent []string) agent.Answer {
	if len(silent) == 0 {
		return map[bool]agent.Answer{true: agent.Yes, false: agent.No}[holds(active)]
	}
	truth := active[silent[0]]
	defer func() { active[silent[0]] = truth }()
	active[silent[0]] = false
	first := verdict(holds, active, silent[1:])
	if active[silent[0]] = true; verdict(holds, active, silent[1:]) != first {
		return agent.Unknown
	}
	return first
}

func drawHouse(random *rand.Rand) (things []thing, config string) {
	config = "devices:\n"
	for s := range sorts {
		for r := range rooms {
			if t := (thing{fmt.Sprintf("d%d_%d", s, r), s, r}); random.IntN(3) > 0 {
				things = append(things, t)
				config += fmt.Sprintf("  - {id: %s, name: %s %s, area: %[2]s, %[4]s, driver: {type: tasmota, topic: %[1]s}}\n", t.id, rooms[r][0], sorts[s].noun, sorts[s].config)
			}
		}
	}
	return things, config
}

// shuffle sets every thing by hand, and silences a few after changing them unheard.
func shuffle(c *talk, random *rand.Rand, things []thing) (active map[string]bool, silent []string) {
	bias := random.Float64()
	for _, t := range things {
		body, on := c.Body(t.id), random.Float64() < bias
		body.Heal()
		if random.IntN(8) == 0 {
			silent = append(silent, t.id)
			body.SetFault([]simulators.Fault{simulators.Offline, simulators.Mute}[random.IntN(2)], true)
		}
		value := devices.Bool(on)
		if sorts[t.sort].property == devices.Position {
			value = devices.Number(value.Number() * float64(10+random.IntN(91)))
		}
		body.Press(devices.State{sorts[t.sort].property: value})
	}
	c.Pass(time.Minute)
	active = map[string]bool{}
	for _, t := range things {
		active[t.id] = c.Body(t.id).Truth()[sorts[t.sort].property].Number() > 0
	}
	return active, silent
}

func TestNoGeneratedQuestionGetsAFalseAnswer(t *testing.T) {
	const houses, rounds, questions = 12, 5, 40
	decidable, decided := 0, 0
	for seed := range uint64(houses) {
		random := rand.New(rand.NewPCG(seed, 18))
		things, config := drawHouse(random)
		converse(t, config, func(c *talk) {
			for range rounds {
				active, silent := shuffle(c, random, things)
				for range questions {
					text, holds := asking{random, things, random.IntN(3) == 0}.question()
					result, err := c.agent.Ask(context.Background(), rigtest.Owner, agent.Ask{Text: text})
					c.Must(err)
					want, sure := verdict(holds, active, silent), slices.Contains([]agent.Answer{agent.Yes, agent.No}, result.Answer)
					if len(result.Writes) > 0 || result.Answer == "" || (sure && result.Answer != want) {
						t.Errorf("seed %d: %s: got %q (%s), want %s", seed, text, result.Answer, result.Reply, want)
					}
					if result.Answer == agent.Unknown && want == agent.Unknown && !strings.Contains(result.Reply, "did not answer") && !strings.Contains(result.Reply, "没有回应") {
						t.Errorf("seed %d: %s: %q names no silent device", seed, text, result.Reply)
					}
					if want != agent.Unknown {
						decidable++
					}
					if sure {
						decided++
					}
				}
			}
		})
	}
	t.Logf("%d questions; %d of the %d that evidence can decide got their yes or no", houses*rounds*questions, decided, decidable)
	if decided*100 < decidable*98 {
		t.Error("too many were left open")
	}
}
