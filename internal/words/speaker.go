// Package words puts receipts and alerts into sentences that a family understands, in English and
// Chinese. Each says what is so, and what to do next. None has an id, a rule's name or a machine's time.
package words

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"readback/devices"
)

// The languages. Any other is spoken as English.
const (
	English = "en"
	Chinese = "zh"
)

// Speaker words things for one listener.
type Speaker struct {
	Language string
	// Fahrenheit turns what is in °C into °F.
	Fahrenheit bool
	// Now is in the home's time zone.
	Now time.Time
	// Device returns the zero Device for one that is gone, or that the listener may not see.
	Device func(id string) devices.Device
}

// Say chooses the listener's language, and fills in {1}, {2} and so on.
func (s Speaker) Say(english, chinese string, parts ...string) string {
	text := english
	if s.Language == Chinese {
		text = chinese
	}
	var pairs []string
	for i, part := range parts {
		pairs = append(pairs, "{"+strconv.Itoa(i+1)+"}", part)
	}
	return strings.NewReplacer(pairs...).Replace(text)
}

// Join puts sentences one after the other, and leaves out empty ones.
func (s Speaker) Join(sentences ...string) string {
	var kept []string
	for _, sentence := range sentences {
		if first := []rune(sentence); len(first) > 0 {
			first[0] = unicode.ToUpper(first[0])
			kept = append(kept, string(first))
		}
	}
	return strings.Join(kept, s.Say(" ", ""))
}

func (s Speaker) device(id string) devices.Device {
	if s.Device == nil {
		return devices.Device{}
	}
	return s.Device(id)
}

// Name is what the listener calls a device. It prefers a name or an alias in the language's script.
func (s Speaker) Name(id string) string {
	d := s.device(id)
	fits := func(name string) bool {
		isHan := func(r rune) bool { return unicode.Is(unicode.Han, r) }
		return name != "" && strings.ContainsFunc(name, isHan) == (s.Language == Chinese)
	}
	if i := slices.IndexFunc(d.Aliases, fits); i >= 0 && !fits(d.Name) {
		return d.Aliases[i]
	}
	return cmp.Or(FullName(d), s.Say("another device", "另一个设备"))
}

// FullName tells a device from its namesakes.
func FullName(d devices.Device) string {
	if d.Namesake && d.Area != "" {
		return d.Name + " (" + d.Area + ")"
	}
	return d.Name
}

// maxListed is how many devices a sentence names.
const maxListed = 8

// Names lists devices.
func (s Speaker) Names(ids []string) string {
	var names []string
	for _, id := range ids[:min(len(ids), maxListed)] {
		names = append(names, s.Name(id))
	}
	if more := len(ids) - maxListed; more > 0 {
		names = append(names, s.Say("{1} more", "另外{1}个", strconv.Itoa(more)))
	}
	return s.list(names, " and ", "和")
}

func (s Speaker) list(items []string, lastEnglish, lastChinese string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	last := len(items) - 1
	return strings.Join(items[:last], s.Say(", ", "、")) + s.Say(lastEnglish, lastChinese) + items[last]
}

func figure(n float64) string { return strconv.FormatFloat(math.Round(n*100)/100, 'f', -1, 64) }

// count is a number with its unit.
func (s Speaker) count(n float64, singular, chinese string) string {
	if n != 1 {
		singular += "s"
	}
	return s.Say("{1} "+singular, "{1}"+chinese, figure(n))
}

// Duration spells out a length of time in its two largest units.
func (s Speaker) Duration(d time.Duration) string {
	if d < time.Minute {
		return s.count(d.Round(100*time.Millisecond).Seconds(), "second", "秒")
	}
	var parts []string
	left := d.Round(time.Second)
	for _, unit := range []struct {
		length           time.Duration
		english, chinese string
	}{{24 * time.Hour, "day", "天"}, {time.Hour, "hour", "小时"}, {time.Minute, "minute", "分钟"}, {time.Second, "second", "秒"}} {
		// A day reads better as 24 hours.
		if n := left / unit.length; n > 0 && len(parts) < 2 && (unit.english != "day" || n > 1) {
			parts, left = append(parts, s.count(float64(n), unit.english, unit.chinese)), left%unit.length
		}
	}
	return strings.Join(parts, s.Say(" ", ""))
}

// Time says a time as people do: "10:49", "tomorrow 06:00", "Friday", "3 March 07:30".
func (s Speaker) Time(t time.Time) string {
	t = t.In(s.Now.Location())
	day, clock := s.day(t), t.Format("15:04")
	if clock == "00:00" && day != "" {
		return day
	}
	return strings.TrimSpace(day + s.Say(" ", "") + clock)
}

// day is empty for today.
func (s Speaker) day(t time.Time) string {
	date := func(t time.Time) time.Time { return time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, time.UTC) }
	switch days := int(date(t).Sub(date(s.Now)).Hours() / 24); {
	case days == 0:
		return ""
	case days == 1:
		return s.Say("tomorrow", "明天")
	case days == -1:
		return s.Say("yesterday", "昨天")
	case days > 1 && days < 7:
		return s.Say(t.Weekday().String(), "周"+string([]rune("日一二三四五六")[t.Weekday()]))
	case t.Year() == s.Now.Year():
		return t.Format(s.Say("2 January", "1月2日"))
	}
	return t.Format(s.Say("2 January 2006", "2006年1月2日"))
}
