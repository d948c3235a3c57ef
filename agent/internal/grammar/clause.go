package grammar

import (
	"cmp"
	"math"
	"slices"
	"time"

	"readback/agent/internal/query"
	"readback/devices"
)

// phrase is the part of a clause that says which devices.
type phrase struct {
	wording
	// named are the devices whose very name was said, and places the same for rooms and floors.
	named  []*device
	places []string
	// common is true if that name is also a plain noun, like "Blinds".
	common                       bool
	plural, all, here, house, it bool
	// maybeHouse is true of a word that means both a room and the house.
	maybeHouse bool
	// placeLast is true for "the light in the hall", and false for "the hall light".
	placeLast bool
	// said is the phrase in the speaker's words.
	said []string
}

func (p *phrase) take(it item) {
	switch it.role {
	case roleAll:
		p.all = true
		return
	case roleHere:
		p.here = true
	case roleHouse:
		p.house = true
	case roleIt:
		p.it = true
	default:
		p.maybeHouse = p.maybeHouse || (it.role == roleRoom && it.value == "house")
		p.placeLast = p.placeLast || (len(p.types) > 0 && len(p.terms) == 0 && it.role != roleThing && it.role != roleRoom)
		p.add(it)
		p.plural = p.plural || (it.plural && (it.role == roleThing || (it.role == roleName && len(it.name.types) > 0)))
	}
	if len(p.said) == 0 || p.said[len(p.said)-1] != it.text {
		p.said = append(p.said, it.text)
	}
	if it.name == nil {
		return
	}
	p.places = addOnce(p.places, it.name.places...)
	for i, d := range it.name.devices {
		if it.role == roleWord && d.detects() {
			continue // "is there a leak" asks of every such sensor, though one is called just "Leak"
		}
		if !it.plural || it.name.plural[i] {
			p.named, p.common = addOnce(p.named, d), len(it.name.terms) == 0 && it.role == roleThing
		}
	}
}

func (p phrase) hasPlace() bool { return len(p.terms) > 0 || p.here || p.house || p.room }

func (p phrase) isEmpty() bool {
	return !p.hasPlace() && len(p.types) == 0 && len(p.named) == 0 && !p.all
}

// mood says what a clause is for.
type mood int

const (
	// fragment has no verb, and takes its neighbour's.
	fragment mood = iota
	order
	question
	condition
	// remark is a statement. It moves nothing by itself, but "it" may refer to it.
	remark
)

// clause is one request, with its words sorted into slots.
type clause struct {
	span
	mood   mood
	target phrase
	// except are its own exceptions, and spared those of its neighbours.
	except, spared []phrase
	// borrowed holds what the target may take from its neighbours, as in "the hall light and fan".
	borrowed wording
	// slots has the one item of each role that says what to do.
	slots map[role]item
	// states are all the acts and states that were named, for "on or off?".
	states []string
	// guess is true if a word was read loosely.
	guess bool
	// unknown are the words in no vocabulary, and unclear the first word that has no place in an order.
	unknown []string
	unclear string
	// harmless is true if all that is unclear is small talk, which a question may have.
	harmless bool
	// asksItself is true if it has a question word of its own. The other two say what it took from a neighbour.
	asksItself, sharesState, sharesTarget bool
}

func (c *clause) has(roles ...role) bool {
	return slices.ContainsFunc(roles, func(r role) bool { _, ok := c.slots[r]; return ok })
}

func (c *clause) value(r role) string { return c.slots[r].value }

// weakness orders the acts that give way: "flip it on" is on, and "turn up the light on the porch" is up.
var weakness = map[string]int{"toggle": 2, "on": 1}

func readClause(s span) *clause {
	c := &clause{span: s, slots: map[role]item{}}
	chat := ""
	for i, it := range s.items {
		c.guess = c.guess || it.typo
		switch {
		case it.role == roleDoing:
			chat, c.slots[roleDoing] = it.text, it
		case it.role == roleChat:
			chat = it.text
		case it.role == roleState && i > 0 && s.items[i-1].role == roleRelative:
			it.role = roleOnly
			c.fill(it)
		default:
			c.sort(it)
		}
	}
	if c.unclear == "" {
		c.unclear, c.harmless = chat, true
	}
	c.asksItself = c.has(roleAsk, roleCheck) && c.value(roleAsk) != "any"
	for _, items := range s.except {
		var p phrase
		for _, it := range items {
			c.guess = c.guess || it.typo
			p.take(it)
		}
		c.except = append(c.except, p)
	}
	if c.value(rolePlease) == "can" && c.value(roleAsked) == "" && c.has(roleVerb, roleAct) && !c.has(roleState, roleIs) {
		delete(c.slots, roleAsked) // "能关灯吗" is as much an order as "can you"
	}
	c.mood = c.ownMood()
	return c
}

// sort puts an item in its slot.
func (c *clause) sort(it item) {
	switch it.role {
	case roleThing, roleWord, roleName, roleRoom, roleHere, roleHouse, roleAll, roleIt, roleNumber:
		c.target.take(it)
	case roleUnknown:
		c.unknown = append(c.unknown, it.text)
	case roleGuess:
		c.guess = true
	case roleWeak:
		if !c.has(roleWeak) || weakness[it.value] < weakness[c.value(roleWeak)] {
			c.slots[roleWeak] = it
		} else if weakness[it.value] == 0 && it.value != c.value(roleWeak) {
			c.unclear = it.text
		}
	case roleAct, roleState:
		c.states = addOnce(c.states, it.value)
		c.fillAct(it)
	case roleVerb, roleWant, roleAsk, roleCheck, rolePlease, roleObject, roleIs, roleAsked, roleDone, roleAgain, roleTo, roleBy,
		roleFully, roleHint, roleVague, roleArticle, roleClock, roleNow, roleNone, roleNegate, roleLeft, roleRelative, roleDegree, roleBoost, roleForce:
		if c.value(it.role) == "" {
			c.slots[it.role] = it
		}
		if it.role == roleAsk && it.value == "any" {
			c.slots[roleAny] = it
		}
	case roleProp:
		c.fillProp(it)
	case roleTenths:
		c.fill(item{role: rolePercent, n: it.n * 10, text: it.text})
	case roleValue, rolePercent, roleLevel, roleKelvin, roleWhite, roleColor, roleShade, roleDirection, rolePortions,
		roleAmount, roleDuration, roleDelay, roleFeel, roleCompare, roleScale, roleMode:
		c.fill(it)
	default:
		c.unclear = it.text
	}
}

// fill refuses to choose between two values for one slot.
func (c *clause) fill(it item) {
	if old, taken := c.slots[it.role]; taken && (old.value != it.value || old.n != it.n) {
		c.unclear = it.text
	}
	c.slots[it.role] = it
}

func (c *clause) fillAct(it item) {
	if old := c.value(it.role); it.value == "off" && (old == "close" || old == "stop") {
		delete(c.slots, it.role) // "shut the light off"
	}
	if old := c.value(it.role); old != "" && query.State(old).Opposite() == query.State(it.value) && has(c.items, roleChat) {
		return // "on or off": its "or" keeps it from being an order
	}
	c.fill(it)
}

// fillProp lets a precise property replace a vague one, as in "brightness level".
func (c *clause) fillProp(it item) {
	switch old := c.value(roleProp); {
	case old == "level", old == "temperature" && (it.value == "color_temp" || it.value == propTarget):
		c.slots[roleProp] = it
	case old == propTarget && it.value == "temperature":
	case old == "" || (it.value != "level" && (it.value != "temperature" || old != "color_temp")):
		c.fill(it)
	}
}

func (c *clause) ownMood() mood {
	polite := c.has(rolePlease, roleObject, roleWant)
	states := c.has(roleIs, roleState, roleFeel)
	switch {
	case c.conditional:
		return condition
	case c.has(roleAsk, roleCheck, roleAsked), c.value(roleProp) == "state" && c.value(roleVerb) != "change" && c.value(roleWeak) != "toggle":
		return question
	case len(c.states) == 2 && c.harmless && !polite && !c.has(roleVerb): // "lights on or off"
		return question
	case c.questionMark && !polite && !c.has(roleVerb, roleAgain) && (states || c.has(roleAct, roleWeak, roleProp) || c.has(valueRoles...)):
		return question
	case c.has(roleIs) && c.value(roleWant) != "sure", c.has(roleFeel) && !c.has(roleVerb, roleWant, roleAct):
		return remark
	case c.has(roleState) && !c.has(roleVerb, roleWant, roleObject):
		return remark
	case c.has(roleDone) && !polite && !c.endsSomething(), c.value(roleDone) == "past" && !c.has(roleWant):
		return remark
	case c.has(roleAct, roleWeak, roleState) || c.has(valueRoles...), c.value(roleProp) == "state", c.value(roleWant) == "not":
		news := c.has(roleDone) && !c.has(rolePlease, roleWant) && (!c.has(roleObject) || !c.endsSomething())
		c.guess = c.guess || news || (c.questionMark && !c.has(rolePlease, roleObject))
		return order
	case c.has(roleProp) && !c.has(roleVerb) && c.alone:
		return question
	}
	return fragment
}

// endsSomething is true of the acts that people also ask for in the past tense: "灯关了".
func (c *clause) endsSomething() bool {
	return slices.Contains([]string{actOff, actClose, actLock, actStop}, c.value(roleAct))
}

// change is what an order asks of each device. Unclear is the word at fault if its slots make no sense together.
func (c *clause) change() (ch Change, unclear string) {
	ch = Change{
		act: c.act(), prop: c.value(roleProp), direction: c.value(roleDirection), fully: c.has(roleFully),
		generic: c.value(roleVerb) == "generic", For: seconds(c.slots[roleDuration].n),
	}
	if ch.prop == "state" {
		ch.prop = ""
	}
	for _, read := range []func(*Change) role{c.readColor, c.readLevel, c.readPortions} {
		if at := read(&ch); at != "" {
			return ch, c.slots[at].text
		}
	}
	switch {
	case c.has(roleDuration) && ch.For <= 0:
		return ch, c.slots[roleDuration].text
	case c.value(roleWant) == "not" && (c.has(roleVerb, roleDuration, roleDelay) || !within(c.states, []string{actOn})):
		return ch, c.slots[roleWant].text // only "I don't need it on" is plain
	case c.has(roleCompare, roleDegree, roleScale, roleMode):
		return ch, cmp.Or(c.slots[roleCompare].text, c.slots[roleDegree].text, c.slots[roleScale].text, c.slots[roleMode].text)
	case c.has(roleState) && c.has(roleAct) && c.value(roleState) != c.value(roleAct):
		return ch, c.slots[roleState].text
	case (ch.act == actUp || ch.act == actDown) && c.has(roleWeak) && weakness[c.value(roleWeak)] == 0 && c.value(roleWeak) != ch.act:
		return ch, c.slots[roleWeak].text
	case ch.prop == "temperature" && ch.kelvin == 0, ch.prop == "color" && ch.color == "" && ch.kelvin == 0:
		return ch, c.slots[roleProp].text
	}
	return ch, ""
}

func (c *clause) act() string {
	weak := c.value(roleWeak)
	switch {
	case c.value(roleWant) == "not":
		return actOff
	case c.has(roleAct):
		return c.value(roleAct)
	case c.has(roleState):
		return c.value(roleState)
	case c.value(roleVerb) == "power" && weak == actUp:
		return actOn
	case c.value(roleVerb) == "power" && weak == actDown:
		return actOff
	case weak == actUp, weak == actDown:
		return weak
	case c.has(valueRoles...):
		return ""
	case weak == "" && c.value(roleProp) == "state":
		return actToggle
	}
	return weak
}

func (c *clause) readColor(ch *Change) (unclear role) {
	if ch.color = c.value(roleShade) + c.value(roleColor); ch.color != "" && !isColor(ch.color) {
		return roleShade
	}
	ch.kelvin, ch.nearest = c.slots[roleKelvin].n, c.has(roleWhite)
	if c.has(roleWhite) {
		ch.kelvin = c.slots[roleWhite].n
	}
	switch {
	case c.has(roleKelvin) && (c.has(roleWhite) || ch.kelvin == 0):
		return roleKelvin
	case c.has(roleKelvin) && (c.has(roleBy) || (!c.has(roleTo) && (ch.act == actUp || ch.act == actDown))):
		return roleKelvin
	}
	return ""
}

// The sizes of a step in percentage points, and the highest number that may mean a fan's gear.
const (
	usualStep   = 20
	highestGear = 10
)

func (c *clause) readLevel(ch *Change) (unclear role) {
	var from role
	for _, r := range []role{roleValue, rolePercent, roleLevel} {
		if c.has(r) && from != "" {
			return r
		} else if c.has(r) {
			from = r
		}
	}
	n, moves := c.slots[from].n, ch.act == actUp || ch.act == actDown
	travels := ch.act == actOpen || ch.act == actClose
	switch {
	case from == "" && c.has(roleAmount) && !moves && !travels:
		return roleAmount
	case from == "":
		ch.step = c.slots[roleAmount].n
	case c.has(roleAmount):
		return roleAmount
	case from == roleValue && (ch.prop == "temperature" || ch.prop == "color_temp") && !c.has(roleBy):
		ch.kelvin = n
	case ch.prop == "temperature", ch.prop == "color_temp":
		return from
	case from == roleLevel && ((n == 100 && (ch.act == actDown || ch.act == actClose)) || (n == 1 && ch.act == actClose)):
		return from // the most closed, or the most open?
	case c.has(roleBy) && (c.has(roleTo) || from == roleLevel || (!moves && !travels)):
		return roleBy
	case c.has(roleBy), moves && !c.has(roleTo) && from != roleLevel && c.value(roleVerb) == "step":
		if ch.step = n; n <= 0 || n > 100 {
			return from
		}
	case !c.has(roleTo) && from != roleLevel && (moves || (ch.act == actClose && n != 50)):
		return from // "dim it 30%": by, or to?
	default:
		ch.level, ch.hasLevel, ch.bare = n, true, from == roleValue
		ch.lowest = from == roleLevel && n == 1
	}
	return ""
}

func (c *clause) readPortions(ch *Change) (unclear role) {
	n := c.slots[rolePortions].n
	if c.has(rolePortions) && (n != math.Trunc(n) || n < 1 || n > devices.MaxPortions) {
		return rolePortions
	}
	ch.portions = int(n)
	return ""
}

// longestWait bounds "for" and "in".
const longestWait = 7 * 24 * time.Hour

// seconds is 0 for a time that is out of bounds.
func seconds(n float64) time.Duration {
	if n > longestWait.Seconds() {
		return 0
	}
	return time.Duration(n * float64(time.Second))
}
