package grammar

import "slices"

// role is the part that a word plays. The language files give each word its roles, and their rules
// rewrite these. A file may invent roles for its rules; one that is left over makes the sentence unclear.
type role string

// Roles that say which devices.
const (
	roleThing role = "thing" // a type from types.yaml
	roleWord  role = "word"  // a room, or any other word of a name
	roleName  role = "name"  // a whole name from the config
	roleRoom  role = "room"  // "room" itself
	roleHere  role = "here"
	roleHouse role = "house"
	roleAll   role = "all"
	roleIt    role = "it"
	roleHint  role = "hint" // the type that a verb implies
)

// Roles that say what to do.
const (
	roleVerb      role = "verb" // where an order begins
	roleAct       role = "act"
	roleWeak      role = "weak"  // an act that gives way to any other
	roleState     role = "state" // "closed": an act only if somebody wants it so
	roleProp      role = "prop"
	roleNumber    role = "number"
	roleValue     role = "value" // a number that is no part of a name
	rolePercent   role = "percent"
	roleTenths    role = "tenths" // 七成
	roleLevel     role = "level"  // "maximum"
	roleKelvin    role = "kelvin"
	roleWhite     role = "white" // "warm white"
	roleColor     role = "color"
	roleShade     role = "shade" // the "dark" of "dark red"
	roleDirection role = "direction"
	rolePortions  role = "portions"
	roleAmount    role = "amount" // "a bit"
	roleFully     role = "fully"
	roleTo        role = "to"
	roleClock     role = "clock" // the number may be a time of day, as in "brighter at eight"
	roleBy        role = "by"
	roleUnit      role = "unit" // of time, in seconds
	roleHalf      role = "half"
	roleDuration  role = "duration"
	roleNow       role = "now" // a filler, unless the sentence has a time too
	roleDelay     role = "delay"
	roleDegrees   role = "degrees" // the word
	roleDegree    role = "degree"  // the value is a temperature
	roleScale     role = "scale"   // its unit, if that was said
	rolePoint     role = "point"   // of a decimal
	roleMode      role = "mode"    // of a thermostat
	roleBoost     role = "boost"   // a step up that is for a while
	roleForce     role = "force"   // "stronger", which is not always warmer
)

// Roles that say what kind of sentence it is.
const (
	rolePlease    role = "please"
	roleObject    role = "object" // begins an order whose verb comes last
	roleWant      role = "want"
	roleIs        role = "is"
	roleAsk       role = "ask"
	roleAsked     role = "asked" // ends a question
	roleDone      role = "done"  // "关了": an order if it is asked for, and otherwise perhaps news
	roleCheck     role = "check"
	roleFeel      role = "feel" // "too bright"
	roleCompare   role = "compare"
	roleGuess     role = "guess"   // a reading that is too loose for an irreversible device
	roleVague     role = "vague"   // a word that is about lights only if they are named: "warmer"
	roleArticle   role = "article" // the "the" of "the hall light and the fan", which stands on its own
	roleAgain     role = "again"   // "too", "what about"
	roleYes       role = "yes"
	roleNo        role = "no"
	roleUndo      role = "undo"
	roleEmergency role = "emergency"
	roleRoutine   role = "routine"
	roleAny       role = "some" // the "any" of a question
	roleNone      role = "none"
	roleNegate    role = "negate"   // a "not" before a state, which only a question may have
	roleLeft      role = "left"     // "did I leave"
	roleRelative  role = "relative" // "that are": the state after it says which devices
	roleOnly      role = "only"     // that state
)

// Roles that join and divide.
const (
	roleAnd       role = "and"
	roleThen      role = "then"
	roleComma     role = "comma"
	roleEnd       role = "end"
	roleIf        role = "if"
	roleExcept    role = "except"
	roleExceptEnd role = "except_end"
)

// Roles that mean nothing, or too much.
const (
	roleFiller  role = "filler"  // dropped before the rules
	roleSpare   role = "spare"   // marks a phrase that gives way to the same word in a name
	roleReason  role = "reason"  // why the speaker wants it: dropped, unless it may be a condition
	roleDoing   role = "doing"   // "opening": what no reading can settle
	roleGlue    role = "glue"    // dropped after them
	roleChat    role = "chat"    // harmless in a question, unclear in an order
	roleBlock   role = "block"   // its value is the Reason for declining
	roleUnknown role = "unknown" // in no vocabulary and no name
)

var valueRoles = []role{roleValue, rolePercent, roleTenths, roleLevel, roleKelvin, roleWhite, roleColor, roleDirection, rolePortions, roleMode}

// item is a word or phrase in its role.
type item struct {
	role  role
	value string
	n     float64
	// text is what was said.
	text   string
	plural bool
	typo   bool
	// stray is true of a word that is known only from some name, and apart if glue stood after it.
	stray, apart bool
	// indefinite is true if "a" stood before it.
	indefinite bool
	// name is set if the text is also a name from the config.
	name *name
}

func (it item) is(roles ...role) bool { return slices.Contains(roles, it.role) }

func (it item) isNoun() bool {
	return it.is(roleThing, roleWord, roleName, roleRoom, roleHere, roleHouse, roleUnknown)
}

func (it item) divides() bool { return it.is(roleAnd, roleThen, roleComma, roleEnd) }

func (it item) isValue() bool { return it.is(valueRoles...) }

func has(items []item, roles ...role) bool {
	return slices.ContainsFunc(items, func(it item) bool { return it.is(roles...) })
}

// only reports whether every item has one of the roles.
func only(items []item, roles ...role) bool {
	return !slices.ContainsFunc(items, func(it item) bool { return !it.is(roles...) })
}

func without(items []item, roles ...role) []item {
	return slices.DeleteFunc(items, func(it item) bool { return it.is(roles...) })
}
