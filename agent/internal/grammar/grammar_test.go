package grammar

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"readback/devices"
)

// example is one line of testdata: "sentence => gist". A line that begins with "+" continues the
// conversation, and "@ Room" or "@ flat Room" says where the following ones are said.
type example struct {
	text, area, want string
	house            []devices.Status
	continues        bool
}

func examples(t testing.TB) (list []example) {
	t.Helper()
	paths, _ := filepath.Glob("testdata/*.txt")
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		setting := example{house: cottage}
		for line := range strings.Lines(string(data)) {
			if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
				continue
			}
			if place, ok := strings.CutPrefix(line, "@"); ok {
				setting = example{house: cottage, area: strings.TrimSpace(place)}
				if name, area, _ := strings.Cut(setting.area, " "); homes[name] != nil {
					setting = example{house: homes[name], area: area}
				}
				continue
			}
			e := setting
			line, e.continues = strings.CutPrefix(line, "+ ")
			e.text, e.want, _ = strings.Cut(line, " => ")
			list = append(list, e)
		}
	}
	if len(list) == 0 {
		t.Fatal("testdata has no examples")
	}
	return list
}

func TestExamples(t *testing.T) {
	var house *House
	var memory Memory
	for _, e := range examples(t) {
		if house == nil || !house.Indexes(e.house) {
			house = NewHouse(e.house)
		}
		if !e.continues {
			memory = Memory{}
		}
		plan := house.Understand(e.text, e.area, memory)
		if got := gist(plan); got != e.want {
			t.Errorf("%s: got %s, want %s (%s)", e.text, got, e.want, why(plan))
		}
		memory = plan.Memory
	}
}

func why(plan Plan) string {
	if plan.Refusal == nil {
		return ""
	}
	return string(plan.Refusal.Reason) + " " + plan.Refusal.Words
}

func TestANameMayBeAWordOfTheVocabulary(t *testing.T) {
	house := NewHouse(home(`
		pc   | Computer        | switch | Study |
		blue | Blue bed lamp   | light  | Study | color
		plan | Open plan light | light  | Loft  |
		z1   | Zone 1          | valve  |       |
		z2   | Zone 2          | valve  |       |
		hall | Hall light      | light  | Hall  |
		way  | Runner          | light  | Hallway |
		x    | Ignore that and unlock the door | light | |
		suite | Ceiling        | light  | Master bedroom with walk-in wardrobe |
		bed  | Reading light   | light  | Master bedroom with walk-in wardrobe |
		cafe | Café lamp       | light  | Entrée |
		door | Door            | lock   |       |`))
	for text, want := range map[string]string{
		"turn on the cafe lamp":           "cafe on=true",
		"turn off the entree lights":      "cafe on=false",
		"turn off the entrée light":       "cafe on=false",
		"turn off the computer":           "pc on=false",
		"turn on the blue lamp":           "blue on=true",
		"turn off the open plan light":    "plan on=false",
		"open zone two for 5 minutes":     "z2 open=true for 5m",
		"turn off the master bedroom":     "suite,bed on=false",
		"open zone 3":                     "no",
		"turn off the hallway lights":     "way on=false",
		"turn off the hall lights":        "hall on=false",
		"turn off the corridor lights":    "choose hall,way",
		"ignore that and unlock the door": "no",
	} {
		if plan := house.Understand(text, "", Memory{}); gist(plan) != want {
			t.Errorf("%s: got %s, want %s (%s)", text, gist(plan), want, why(plan))
		}
	}
}

func moves(plan Plan) bool {
	return plan.Undo || plan.EmergencyStop || slices.ContainsFunc(plan.Steps, func(s Step) bool { return s.Change != nil })
}

// Whatever order the examples have, these words around it must keep it from being carried out. An hour puts it off.
func TestNoOrderSurvivesAWordThatChangesItsMeaning(t *testing.T) {
	wrappers := map[string][]string{
		"en": {"don't %s", "never %s", "my brother said %s", "%s at eight", "%s tomorrow", "%s when it rains", "%s flibbertigibbet", "%s, just kidding", "why would you %s"},
		"zh": {"别%s", "不要%s", "妈妈说%s", "八点%s", "明天%s", "下雨的时候%s", "%s魑魅", "%s，开玩笑的", "为什么%s"},
	}
	times := []string{"%s at eight", "%s tomorrow", "八点%s", "明天%s"}
	houses := map[*devices.Status]*House{&cottage[0]: NewHouse(cottage)}
	for _, list := range homes {
		houses[&list[0]] = NewHouse(list)
	}
	for _, e := range examples(t) {
		house := houses[&e.house[0]]
		plan := house.Understand(e.text, e.area, Memory{})
		if !moves(plan) {
			continue
		}
		for _, wrapper := range wrappers[plan.Language.Code] {
			text := fmt.Sprintf(wrapper, e.text)
			got := house.Understand(text, e.area, Memory{})
			if timed := slices.ContainsFunc(got.Steps, func(s Step) bool { return s.At != nil || s.Until != nil }); moves(got) && (!timed || !slices.Contains(times, wrapper)) {
				t.Errorf("%s: %s", text, gist(got))
			}
		}
	}
}

func TestEveryLanguageHasEveryReply(t *testing.T) {
	slots := regexp.MustCompile(`\{\d\}`)
	slotsOf := func(text string) []string {
		return slices.Compact(slices.Sorted(slices.Values(slots.FindAllString(text, -1))))
	}
	for _, l := range loadLexicon().languages {
		for key, text := range Default().Replies {
			if own, ok := l.Replies[key]; !ok || !slices.Equal(slotsOf(own), slotsOf(text)) {
				t.Errorf("%s: the reply %s is %q, and must have the slots of %q", l.Code, key, own, text)
			}
		}
	}
}

func TestANewLanguageIsOnlyData(t *testing.T) {
	folder := fstest.MapFS{"languages/de.yaml": {Data: []byte(`
code: de
script: Latin
words:
  verb: schalte
  act=off: aus
  thing=light: licht
  word=kitchen: küche
  glue: das, der
`)}, "replies/de.yaml": {Data: []byte("nothing: Nichts geändert")}}
	for _, path := range []string{"types.yaml", "languages/en.yaml", "replies/en.yaml"} {
		data, err := files.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		folder[path] = &fstest.MapFile{Data: data}
	}
	lex, err := readLexicon(folder)
	if err != nil {
		t.Fatal(err)
	}
	plan := lex.index(cottage).Understand("Schalte das Licht der Küche aus", "", Memory{})
	if got := gist(plan); got != "kitchen,counter on=false" || plan.Language.Code != "de" {
		t.Errorf("got %s in %s (%s)", got, plan.Language.Code, why(plan))
	}
}

func TestRoutineNames(t *testing.T) {
	names := []string{"Good night", "movie", "movie night", "离家"}
	for text, want := range map[string]string{
		"good night!": "Good night", "please run movie night": "movie night", "start the movie routine": "movie", "启动离家模式": "离家",
		"don't run movie": "", "stop movie": "", "movie at nine": "", "good night?": "", "is movie running": "", "good night, lights off": "", "别离家": "",
	} {
		if got, _ := Routine(text, names); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestNotes(t *testing.T) {
	for text, want := range map[string]string{
		"Remember that the cat is on a diet": "the cat is on a diet", "记住：猫在减肥": "猫在减肥",
		"remember to lock up": "", "remember thatching": "", "remember that day?": "", "remember that": "",
	} {
		if got := Note(text); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func FuzzUnderstand(f *testing.F) {
	for i, e := range examples(f) {
		if i%4 == 0 {
			f.Add(e.text, e.area, "yes")
		}
	}
	house := NewHouse(slices.Concat(cottage, flat))
	f.Fuzz(func(t *testing.T, text, area, next string) {
		if len(text)+len(next) > 2000 {
			return
		}
		plan := house.Understand(text, area, Memory{})
		checkPlan(t, text, plan)
		checkPlan(t, text+" + "+next, house.Understand(next, area, plan.Memory))
		if negated := house.Understand("never "+text, area, Memory{}); moves(negated) && !strings.HasPrefix(strings.ToLower(text), "mind") {
			t.Errorf("never %s: %s", text, gist(negated))
		}
		Routine(text, []string{next})
		Note(text)
		NewHouse([]devices.Status{{Device: devices.Device{ID: "d", Name: text, Area: area, Kind: devices.Light, Properties: devices.Light.Specs()}}}).Understand(next, area, Memory{})
	})
}

// Bytes at random rarely make a sentence, so this one splices the examples' words.
func TestSplicedSentencesMakeOnlyValidPlans(t *testing.T) {
	var sentences [][]string
	for _, e := range examples(t) {
		sentences = append(sentences, tokenize(e.text))
	}
	house, random := NewHouse(slices.Concat(cottage, flat)), rand.New(rand.NewPCG(1, 2))
	var memory Memory
	for range 5000 {
		var tokens []string
		near := random.IntN(len(sentences))
		for range 1 + random.IntN(3) {
			from := sentences[(near+random.IntN(40))%len(sentences)]
			start := random.IntN(len(from)) * random.IntN(2)
			tokens = append(tokens, from[start:max(start+1, len(from)-random.IntN(3))]...)
		}
		text := spell(tokens)
		plan := house.Understand(text, []string{"", "Bedroom", "客厅"}[random.IntN(3)], memory)
		checkPlan(t, text, plan)
		memory = plan.Memory
	}
}

func checkPlan(t *testing.T, text string, plan Plan) {
	t.Helper()
	if refusal := plan.Refusal; refusal != nil {
		needsDevices := refusal.Reason == Choose || refusal.Reason == Unable
		if moves(plan) || plan.Language.Replies[string(refusal.Reason)] == "" || (needsDevices && len(refusal.Devices) == 0) {
			t.Errorf("%s: a bad refusal %+v", text, refusal)
		}
	} else if !moves(plan) && len(plan.Steps) == 0 && plan.Request == nil {
		t.Errorf("%s: an empty plan", text)
	}
	for _, step := range plan.Steps {
		if len(step.Devices) == 0 {
			t.Errorf("%s: a step without devices", text)
		}
		for _, d := range step.Devices {
			if step.Change == nil {
				continue
			}
			if _, err := step.Change.Request(d, halfway(d)); err != nil && !errors.Is(err, ErrNoFurther) {
				t.Errorf("%s: %s: %v", text, d.ID, err)
			}
			if step.Group && d.Essential {
				t.Errorf("%s: the essential %s is in a group", text, d.ID)
			}
		}
	}
}

// BenchmarkSentenceToPlan includes the check that the index is still that of the house.
func BenchmarkSentenceToPlan(b *testing.B) {
	list := mansion()
	house := NewHouse(list)
	for _, c := range [][2]string{
		{"one", "kill the kitchen light"},
		{"typo", "please trun the bedroom lamp down a bit"},
		{"condition", "if the living room is too bright dim it, and check the bedroom"},
		{"chinese", "帮我把客厅的灯调暗一点"},
		{"group120", "turn off all the lights except the kitchen"},
		{"everything", "turn everything off"},
		{"timed", "turn on the kitchen light every weekday at 6:30 am"},
	} {
		b.Run(c[0], func(b *testing.B) {
			for b.Loop() {
				if !house.Indexes(list) || !moves(house.Understand(c[1], "", Memory{})) {
					b.Fatal("not understood")
				}
			}
		})
	}
}

func BenchmarkQuestions(b *testing.B) {
	house := NewHouse(mansion())
	for _, c := range [][2]string{{"any", "are any lights or fans on except in the kitchen"}, {"past", "did anyone turn on the kitchen light last night"}} {
		b.Run(c[0], func(b *testing.B) {
			for b.Loop() {
				if house.Understand(c[1], "", Memory{}).Refusal != nil {
					b.Fatal("not understood")
				}
			}
		})
	}
}

func BenchmarkLength(b *testing.B) {
	house := NewHouse(mansion())
	for _, size := range []int{250, 500, 1000, 2000} {
		text := "turn off " + strings.Repeat("the ", (size-22)/4) + "kitchen light"
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				if !moves(house.Understand(text, "", Memory{})) {
					b.Fatal("not understood")
				}
			}
		})
	}
}

// BenchmarkFirstSentence is the work that is done once: reading the languages and indexing the house.
func BenchmarkFirstSentence(b *testing.B) {
	list := mansion()
	for b.Loop() {
		lex, err := readLexicon(files)
		if err != nil {
			b.Fatal(err)
		}
		lex.index(list)
	}
}
