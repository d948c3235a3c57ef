package discover

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"readback/devices"
)

// entity is a Home Assistant discovery message, with its keys written out.
type entity map[string]json.RawMessage

// abbreviations has the short form of each word that the keys read here are made of.
const abbreviations = "avty=availability bri=brightness cla=class clr=color clrm=color_modes cls=close clsd=closed cmd=command " +
	"cmps=components dev=device ent=entity cat=category jam=jammed meas=measurement mirs=mireds o=origin opt=optimistic p=platform " +
	"pct=percentage pl=payload pos=position scl=scale spd=speed rng=range stat=state sup=supported t=topic tpl=template uniq=unique " +
	"unlk=unlock val=value avail=available k=kelvin sa=suggested_area mf=manufacturer mdl=model ic=icon curr=current stype=subtype"

func parseEntity(payload []byte) entity {
	long := map[string]string{}
	for pair := range strings.FieldsSeq(abbreviations) {
		short, word, _ := strings.Cut(pair, "=")
		long[short] = word
	}
	e := entity{}
	for key, value := range decode[map[string]json.RawMessage](payload) {
		words := strings.Split(key, "_")
		for i, word := range words {
			words[i] = cmp.Or(long[word], word)
		}
		// Only a thermostat's keys write the word out, and not its step.
		if i := slices.Index(words, "temp"); key != "temp_step" && (i == 0 || (i == 1 && words[0] == "current")) {
			words[i] = "temperature"
		}
		if key == "pos" {
			words = []string{"reports_position"}
		}
		e[strings.Join(words, "_")] = value
	}
	return e
}

// text also takes a number or a boolean, as payloads may be.
func (e entity) text(key string) string {
	if value := decode[devices.Value](e[key]); !value.IsZero() {
		return value.String()
	}
	return ""
}

func (e entity) flag(key string) bool { return strings.EqualFold(e.text(key), "true") }

func (e entity) number(key string, fallback float64) float64 {
	if value := decode[devices.Value](e[key]); value.Type() == devices.TypeNumber {
		return value.Number()
	}
	return fallback
}

func (e entity) topic(key string) string {
	topic, base := e.text(key), e.text("~")
	if rest, ok := strings.CutPrefix(topic, "~"); ok {
		return base + rest
	} else if rest, ok := strings.CutSuffix(topic, "~"); ok {
		return rest + base
	}
	return topic
}

// topics lists those on which it reports or obeys.
func (e entity) topics() (topics []string) {
	for key := range e {
		if key == "topic" || strings.HasSuffix(key, "state_topic") || strings.HasSuffix(key, "command_topic") {
			topics = append(topics, e.topic(key))
		}
	}
	return topics
}

// components returns a whole device's entities, each with what it inherits.
func (e entity) components() map[string]entity {
	all := map[string]entity{}
	for id, raw := range decode[map[string]json.RawMessage](e["components"]) {
		component := parseEntity(raw)
		if len(component) <= 1 {
			continue // one that is reduced to its platform has been removed
		}
		for _, key := range slices.Sorted(maps.Keys(e)) {
			shared := strings.Contains(key, "availab") || slices.Contains([]string{"device", "origin", "state_topic", "command_topic"}, key)
			if shared && component[key] == nil {
				if component[key] = e[key]; strings.HasSuffix(key, "_topic") {
					component[key], _ = json.Marshal(e.topic(key)) // a string always encodes
				}
			}
		}
		all[id] = component
	}
	return all
}

const jinjaValue = `value(_json((?:\.\w+|\[(?:'[^'.]+'|"[^".]+"|\d+)\])+))?`

var (
	// simpleTemplate matches the Jinja that only picks a value, with filters that leave it as it is.
	simpleTemplate = regexp.MustCompile(`^\{\{\s*` + jinjaValue + `\s*(\|\s*(float|int|is_defined|round|default|string)\s*(\([^()|]*\))?\s*)*\}\}$`)
	// choiceTemplate matches the Jinja that turns a JSON flag into one of two words.
	choiceTemplate = regexp.MustCompile(`^\{\{\s*['"](\w+)['"]\s+if\s+` + jinjaValue + `\s+else\s+['"]\w+['"]\s*\}\}$`)
	subscripts     = strings.NewReplacer("['", ".", `["`, ".", "[", ".", "']", "", `"]`, "", "]", "")
)

// path returns the JSON path that the first given template picks.
func (e entity) path(keys ...string) (string, error) {
	for _, key := range keys {
		template := strings.TrimSpace(e.text(key))
		if template == "" {
			continue
		}
		match := simpleTemplate.FindStringSubmatch(template)
		if match == nil {
			return "", fmt.Errorf("its %s does more than pick a value; map it by hand with the mqtt driver", key)
		}
		return strings.TrimPrefix(subscripts.Replace(match[2]), "."), nil
	}
	return "", nil
}

// choice is a template that says ifTrue while the flag at a path is true.
type choice struct{ path, ifTrue string }

func (e entity) choice(key string) (choice, bool) {
	match := choiceTemplate.FindStringSubmatch(strings.TrimSpace(e.text(key)))
	if match == nil || match[3] == "" {
		return choice{}, false
	}
	return choice{strings.TrimPrefix(subscripts.Replace(match[3]), "."), match[1]}, true
}
