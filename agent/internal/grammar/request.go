package grammar

import (
	"slices"
	"strings"

	"readback/agent/internal/query"
	"readback/devices"
)

// Intent is what a Request asks for. The files in forms/ use these names.
type Intent string

// The intents about the past.
const (
	// Did asks whether a state began, and Was whether it held.
	Did       Intent = "did"
	Was       Intent = "was"
	WhenLast  Intent = "when"
	Who       Intent = "who"
	HowLong   Intent = "how_long"
	HowOften  Intent = "how_often"
	WaterUsed Intent = "water"
	PowerUsed Intent = "energy"
	WhyNot    Intent = "why_not"
)

// The intents about the house's health.
const (
	Offline   Intent = "offline"
	Online    Intent = "online"
	Batteries Intent = "batteries"
	Broken    Intent = "broken"
	Healthy   Intent = "healthy"
	LockedOut Intent = "locked_out"
	OnHold    Intent = "on_hold"
	Stopped   Intent = "stopped"
)

// The intents about what is to come.
const (
	TimeLeft  Intent = "time_left"
	Agenda    Intent = "agenda"
	Cancel    Intent = "cancel"
	CancelAll Intent = "cancel_all"
	TakeBack  Intent = "take_back"
	Skip      Intent = "skip"
	Hold      Intent = "hold"
	Release   Intent = "release"
	Watch     Intent = "watch"
	Bedtime   Intent = "bedtime"
)

// Request is a sentence that the gateway answers from its own records, or that changes its plans. It moves no device.
type Request struct {
	Intent Intent
	// Whether is true if it wants a yes or a no.
	Whether bool
	// Throughout is true of "all day".
	Throughout bool
	// Devices is empty if none was named. Every is true if all of them are meant, and not any.
	Devices []devices.Device
	Every   bool
	Reach   Reach
	// Everything is true if no kind, place or name narrows the devices.
	Everything bool
	// Doer is who must have done it, if that was said.
	Doer Doer
	// Name is what a Skip or an Agenda names, if that is no device: a routine, perhaps.
	Name string
	// State is empty for any change.
	State       query.State
	When, Until *When
	// For is the length of a hold, in seconds.
	For float64
	// saidAll is true if Every comes from a word like "all", and not from a bare plural.
	saidAll bool
}

// Doer is the "you" or the "I" of a question about the past.
type Doer string

// The doers.
const (
	Gateway Doer = "gateway"
	Speaker Doer = "speaker"
)

// Asks reports whether the request changes nothing.
func (i Intent) Asks() bool {
	return !slices.Contains([]Intent{Cancel, CancelAll, TakeBack, Skip, Hold, Release, Watch, Bedtime}, i)
}

// understandAsked reads a sentence again as a question, if it has that form and would otherwise do more than read.
func (r *reader) understandAsked(items []item, language *Language) Plan {
	again := *r
	plan := r.understand(items, language)
	changes := slices.ContainsFunc(plan.Steps, func(s Step) bool { return s.Change != nil })
	reads := (len(plan.Steps) > 0 && !changes) || (plan.Request != nil && plan.Request.Intent.Asks())
	if reads || language.forms == nil || len(language.forms.questions) == 0 {
		return plan
	}
	text := normal(r.text)
	if again.text = rewrite(language.forms.questions, text); again.text == text {
		return plan
	}
	items, _ = r.tag(tokenize(again.text))
	return again.understand(items, language)
}

// askAgain puts the last question about the records to the devices of "and the fan?".
func (r *reader) askAgain(plan Plan) Plan {
	req := *r.memory.request
	req.Devices, req.Reach, req.Name, req.Everything = nil, Reach{}, "", false
	for _, step := range plan.Steps {
		req.Devices, req.Reach = append(req.Devices, step.Devices...), req.Reach.and(step.Reach)
	}
	req.Every = req.Whether && len(req.Devices) > 1
	unable := slices.DeleteFunc(slices.Clone(req.Devices), func(d devices.Device) bool { return req.State == "" || canBe(d, req.State) })
	if len(unable) > 0 {
		return Plan{Refusal: &Refusal{Reason: CannotTell, Devices: unable}}
	}
	return Plan{Request: &req, Memory: Memory{about: plan.Memory.about, last: &clause{mood: question}, request: &req}}
}

func canBe(d devices.Device, state query.State) bool {
	return query.Predicate{State: state}.Applies(d) || (state == Fed && d.Kind == devices.Dispenser)
}

// longestForm bounds the sentences that are tried against the forms, in bytes.
const longestForm = 300

// understand tries a sentence as a request, as it stands, and as an order with a time of day.
func (r *reader) understand(items []item, language *Language) Plan {
	f := language.forms
	if f == nil || len(r.text) > longestForm {
		return r.read(items)
	}
	text := normal(r.text)
	request, matched := r.readRequest(f, rewrite(f.courtesies, text))
	if matched {
		return request
	}
	untouched := *r
	plan := r.read(items)
	if plan.Refusal == nil && r.follows && r.memory.request != nil {
		return r.askAgain(plan)
	}
	if plan.Refusal == nil || plan.Refusal.Reason == Choose {
		return plan
	}
	if timed, ok := untouched.readTimed(f, text); ok {
		return timed
	}
	return plan
}

// readRequest takes the first form whose words it can all account for. If forms match and none
// can, the sentence is declined, so that the present never answers for the past.
func (r *reader) readRequest(f *forms, text string) (plan Plan, matched bool) {
	for _, form := range f.requests {
		match := form.pattern.FindStringSubmatchIndex(text)
		if match == nil {
			continue
		}
		words := strings.Fields(form.meaning)
		if words[0] == "present" {
			return plan, matched
		}
		groups := form.groups(text, match)
		req := &Request{Intent: Intent(words[0]), Whether: slices.Contains(words, "whether") || groups["whether"] != ""}
		req.Throughout = slices.Contains(words, "throughout")
		about, refusal := r.fillRequest(req, f, groups)
		switch {
		case refusal == nil:
			memory := Memory{about: idsOf(about), last: &clause{mood: question}}
			if req.Intent.Asks() {
				memory.request = req
			}
			if slices.Contains(words, "any") && !req.State.Rests() {
				req.Every = req.saidAll
			}
			return Plan{Request: req, Memory: memory}, true
		case !matched && !slices.Contains(words, "perhaps"):
			plan, matched = Plan{Refusal: refusal}, true
		}
	}
	return plan, matched
}

func (r *reader) fillRequest(req *Request, f *forms, groups map[string]string) (about []*device, refusal *Refusal) {
	if n := groups["n"]; n != "" {
		unit := map[bool]float64{true: 7, false: 1}[groups["weeks"] != ""] * 24 * 3600
		if req.For = max(r.numberIn(n), 1) * unit; groups["hours"] != "" {
			req.For /= 24
		}
	}
	what := groups["what"]
	for _, doer := range f.doers {
		if doer.pattern.MatchString(what) {
			req.Doer = Doer(doer.meaning)
		}
	}
	// A name may have a word of time in it, so the words are first tried as they stand.
	if about, refusal = r.readSubject(req, f, what); refusal != nil {
		rest, found, ok := r.takeTimes(f, what)
		if !ok {
			return nil, &Refusal{Reason: Timed}
		}
		what = strings.NewReplacer(atMark, "", untilMark, "").Replace(rest)
		req.When, req.Until = found.at, found.until
		about, refusal = r.readSubject(req, f, what)
	}
	switch needsDevice := slices.Contains([]Intent{Did, Was, WhenLast, Who, HowLong, HowOften, Hold, Watch}, req.Intent); {
	case refusal != nil && (req.Intent == Skip || req.Intent == WhyNot):
		req.Name, refusal = what, nil
	case refusal != nil:
	case req.Intent == Agenda && len(about) > 0 && about[0].Kind == devices.Sensor:
		refusal = &Refusal{Reason: Timed}
	case needsDevice && len(about) == 0:
		refusal = &Refusal{Reason: NoTarget}
	case req.Intent == Cancel && groups["timer"] != "" && req.namesAnHour():
	case req.Until != nil && req.Intent != Hold, req.When != nil && !req.Intent.takesPeriod():
		refusal = &Refusal{Reason: Timed}
	case req.State == "" && (req.Intent == Did || req.Intent == Was):
		refusal = &Refusal{Reason: Unclear}
	}
	req.Devices = plain(about)
	return about, refusal
}

// namesAnHour is true of "the 7 pm timer". With a day, only that day's run would be meant.
func (req *Request) namesAnHour() bool {
	return req.When != nil && req.Until == nil && req.When.Timed && !req.When.Dated && len(req.When.Weekdays) == 0
}

func (i Intent) takesPeriod() bool {
	return slices.Contains([]Intent{Did, Was, WhenLast, Who, HowLong, HowOften, WaterUsed, PowerUsed, WhyNot, Agenda, Skip}, i)
}

// readSubject reads words like "the garage opened", as they stand or else rewritten.
func (r *reader) readSubject(req *Request, f *forms, what string) ([]*device, *Refusal) {
	about, refusal := r.subject(req, what)
	if refusal == nil && (req.State != "" || !req.Whether) {
		return about, nil
	}
	return r.subject(req, rewrite(f.rewrites, what))
}

// subject finds the devices and the state that the words name, and nothing else may be in them.
func (r reader) subject(req *Request, what string) ([]*device, *Refusal) {
	items, _ := r.tag(tokenize(what))
	every := has(items, roleAll)
	items = without(items, roleVague, roleDone, roleChat, roleObject, rolePlease, roleArticle)
	c := readClause(span{items: items})
	c.mood, r.clauses, r.at = question, []*clause{c}, 0
	r.about, r.recalled = r.byID(r.memory.about), true
	if refusal := c.checkQuestion(); refusal != nil {
		return nil, refusal
	}
	if c.has(predicateRoles...) || c.has(roleNone) || len(c.states) > 1 || slices.ContainsFunc(items, func(it item) bool { return it.typo }) {
		return nil, &Refusal{Reason: Unclear}
	}
	if c.target.isEmpty() && !c.has(roleHint) && (!c.target.it || len(r.about) == 0) {
		req.Reach = Reach{Open: true}
		return nil, nil
	}
	p := c.predicate()
	s := r.searchFor(c, p)
	if hint := c.value(roleHint); hint != "" {
		s.types = addOnce(s.types, hint)
	}
	if slices.Contains(s.types, "sprinkler") && !slices.ContainsFunc(r.devices, func(d *device) bool { return d.is("sprinkler") }) {
		s.types, s.able = []string{"valve"}, func(d *device) bool { return !d.Essential }
	}
	s.anywhere = s.anywhere || s.plural || !slices.Contains(s.types, "light")
	find := func() (found, *Refusal) { return r.find(c, s) }
	if p != nil && p.State != Fed && !slices.Contains(s.types, "valve") {
		find = func() (found, *Refusal) { return r.findAsked(c, s, p) }
	}
	f, refusal := find()
	req.State, req.Every, req.saidAll, req.Reach = "", every, every, c.reach(f)
	req.Everything = within(s.types, []string{"device"}) && len(s.terms)+len(s.named)+len(c.except) == 0 && !s.here && !s.it
	// "Is the cat ok" is not about its feeder, nor "is the humidity ok" about its sensor.
	byWords := len(s.terms) > 0 && len(s.types)+len(s.places) == 0
	loose := func(d *device) bool { return d.Kind == devices.Sensor || !slices.Contains(s.named, d) }
	if req.Intent == Healthy && byWords && slices.ContainsFunc(f.devices, loose) {
		return nil, &Refusal{Reason: Unclear}
	}
	if refusal != nil || p == nil {
		return f.devices, refusal
	}
	// One door that was locked does not answer for "the doors".
	plural := c.target.plural && p.State != query.Wet // one leak is a leak
	req.State, req.Every = p.State, every || (req.Whether && (plural || p.State.Rests()) && !c.has(roleAny))
	if unable := filter(f.devices, func(d *device) bool { return !canBe(d.Device, p.State) }); len(unable) > 0 {
		return nil, &Refusal{Reason: CannotTell, Devices: plain(unable)}
	}
	return f.devices, nil
}

// Fed is the state of a Request about a dispenser's doses.
const Fed query.State = actFeed
