package discover

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const maxText = 160

// plain makes a device's text fit for one line of config, where ${...} would read the environment.
func plain(text string) string { return clipped(text, maxText) }

func clipped(text string, most int) string {
	text = strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsGraphic(r) || unicode.IsSpace(r) }), " ")
	text = strings.ReplaceAll(text, "${", "$ {")
	return strings.ToValidUTF8(text[:min(len(text), most)], "")
}

var (
	camelHump = regexp.MustCompile(`(\p{Ll}{2})(\p{Lu}\p{Ll})`)
	// technical words name a board, a firmware or an address, which nobody says.
	technical = anyOf(`^(ratgdo\w*|esp\d*\w?\d?|esphome|nodemcu|wemos|tasmota|sonoff|athom|konnected|mqtt|v\d[\d.]*i?|(0x)?[0-9a-f]*\d[0-9a-f]{5,}|[0-9a-f]{2,5}\d[0-9a-f]*[a-f][0-9a-f]*)$`)
	// generic names say nothing without their device's.
	generic     = anyOf(`^(light|switch|relay|fan|cover|door|valve|lock|motion|temperature|humidity|power|status|output)( \d+)?$`)
	sensorWords = anyOf(`( (multi ?sensor|sensor|detector|alarm|motion|occupancy|presence|pir|leak|climate|temp|temperature|humidity|thermometer|contact))+$`)
)

func splitCamel(text string) string { return camelHump.ReplaceAllString(text, "$1 $2") }

// spoken turns a name such as hall-dimmer or HallDimmer into words.
func spoken(name string) string {
	if name = strings.TrimSpace(name); !strings.Contains(name, " ") {
		name = splitCamel(strings.ReplaceAll(name, "-", " "))
	}
	return strings.Join(strings.Fields(strings.ReplaceAll(name, "_", " ")), " ")
}

func capitalized(name string) string {
	first, size := utf8.DecodeRuneInString(name)
	if size == 0 {
		return name
	}
	return string(unicode.ToUpper(first)) + name[size:]
}

func hasWords(text, words string) bool {
	return strings.Contains(" "+strings.ToLower(text)+" ", " "+strings.ToLower(words)+" ")
}

// joinNames makes one name of a device's and that of one of its parts.
func joinNames(device, part string) string {
	deviceWords, partWords := strings.Fields(spoken(device)), strings.Fields(spoken(part))
	if len(partWords) >= len(deviceWords) && slices.EqualFunc(deviceWords, partWords[:len(deviceWords)], strings.EqualFold) {
		partWords = partWords[len(deviceWords):]
	}
	part = strings.Join(partWords, " ")
	said := strings.Join(slices.DeleteFunc(slices.Clone(deviceWords), technical.MatchString), " ")
	if said == "" && (part == "" || generic.MatchString(part)) {
		said = strings.Join(deviceWords, " ")
	}
	switch {
	case hasWords(said, part):
		return said
	case hasWords(part, said):
		return part
	}
	return strings.TrimSpace(said + " " + part)
}

// classWords has what people call a class of sensor, first the word that is added to a name.
var classWords = map[string][]string{
	"occupancy": {"motion", "occupancy", "presence", "pir"}, "presence": {"presence", "motion", "occupancy"}, "leak": {"leak", "water", "flood"},
	"door": {"door", "contact", "gate"}, "carbon_monoxide": {"carbon monoxide", "co"}, "temperature": {"temperature", "temp", "thermometer"},
}

// sensorName names one reading of a device: "Hall motion" stays, and its other reading is "Hall temperature".
func sensorName(device, class string) string {
	words := classWords[class]
	if words == nil {
		words = []string{spoken(class)}
	}
	if slices.ContainsFunc(words, func(word string) bool { return hasWords(device, word) }) {
		return device
	}
	return sensorWords.ReplaceAllString(device, "") + " " + words[0]
}

func freeID(d Device, taken map[string]bool) string {
	letters := strings.Map(func(r rune) rune {
		switch {
		case r >= 'a' && r <= 'z', r >= '0' && r <= '9':
			return r
		case unicode.Is(unicode.Mn, r), r == '\'', r == '’':
			return -1
		}
		return ' '
	}, norm.NFD.String(strings.ReplaceAll(strings.ToLower(d.Name), "ß", "ss")))
	base := strings.Join(strings.Fields(letters), "_")
	if len(base) < 2 || strings.Trim(base, "0123456789_") == "" { // the name is in another script
		base = string(d.Kind) + "_" + base
	}
	base = strings.TrimRight(base[:min(len(base), 56)], "_")
	id := base
	for n := 2; taken[id]; n++ {
		id = fmt.Sprint(base, "_", n)
	}
	return id
}

// rooms has each room's name, then other words for it.
const rooms = `Living room=living=livingroom,Dining room=dining,Guest room=guest=spare room,Family room,Sitting room,Lounge,Den,Kitchen,Pantry,` +
	`Master bedroom,Main bedroom,Guest bedroom,Bedroom,Kids' room=kids room=kid's room=kids=kid's,Nursery,Playroom,Master bathroom,Guest bathroom,` +
	`Bathroom=bath,En suite=ensuite,Toilet=wc,Office,Study,Library,Hallway,Hall,Corridor,Entrance=entry=entryway=foyer,Landing,Stairs=staircase=stairway,` +
	`Garage,Workshop,Shed,Garden,Backyard=back yard,Front yard,Yard,Porch,Patio,Deck,Driveway,Outside=outdoor=outdoors=exterior,Greenhouse,Conservatory,` +
	`Cellar,Basement,Attic,Loft,Laundry,Utility room=utility,Closet,Gym,Balcony,Terrace,Wohnzimmer,Esszimmer,Schlafzimmer,Kinderzimmer,Küche,Bad=badezimmer,` +
	`Büro,Flur,Keller,Garten,Terrasse,Balkon,客厅,餐厅,主卧,次卧,卧室,儿童房,厨房,书房,阳台,卫生间,浴室,走廊,玄关,车库,花园`

// roomIn spots a common room in a name: the first, and of those the longest.
func roomIn(name string) (room string) {
	spaced := " " + strings.ToLower(strings.ReplaceAll(separators.Replace(name), "’", "'")) + " "
	first, longest := len(spaced), 0
	for entry := range strings.SplitSeq(rooms, ",") {
		words := strings.Split(entry, "=")
		for _, word := range words {
			if lead, _ := utf8.DecodeRuneInString(word); !unicode.Is(unicode.Han, lead) {
				word = " " + strings.ToLower(word) + " "
			}
			at := strings.Index(spaced, word)
			if at >= 0 && cmp.Or(first-at, len(word)-longest) > 0 {
				room, first, longest = words[0], at, len(word)
			}
		}
	}
	return room
}
