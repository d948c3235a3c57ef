package agent

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"readback/agent/internal/evidence"
	"readback/devices"
	"readback/internal/plaintext"
)

// What a model reads is short, and one line for each fact.
const (
	maxName          = 60
	maxResultText    = 2000
	maxExtensionText = 6000
)

// label quotes a name, so that it stays one short piece of data on its line.
func label(text string) string { return strconv.Quote(plaintext.Shorten(text, maxName)) }

// oneLine keeps a reason, which may repeat what a device sent, from posing as further lines.
func oneLine(text string) string { return plaintext.Shorten(plaintext.OneLine(text), 240) }

func stateText(state devices.State) string {
	var parts []string
	for _, name := range state.Properties() {
		text := state[name].String()
		if state[name].Type() == devices.TypeText {
			text = label(text)
		}
		parts = append(parts, oneLine(plaintext.Shorten(string(name), maxName))+"="+text)
	}
	return cmp.Or(strings.Join(parts, " "), "no state")
}

// firstLines joins as many lines as fit a result.
func firstLines(lines []string) string {
	size := 0
	for i, line := range lines {
		if size += len(line); size > maxResultText && i > 0 {
			return strings.Join(lines[:i], "\n") + fmt.Sprintf("\nand %d more", len(lines)-i)
		}
	}
	return strings.Join(lines, "\n")
}

// deviceLine is what is known of a device without asking it.
func deviceLine(s devices.Status) string {
	line := s.ID + ": " + strings.TrimSpace(oneLine(plaintext.Shorten(s.Class, maxName))+" "+string(s.Kind))
	if !strings.EqualFold(strings.ReplaceAll(s.ID, "_", " "), s.Name) {
		line += " " + label(s.Name)
	}
	for _, alias := range s.Aliases[:min(len(s.Aliases), 2)] {
		line += " " + label(alias)
	}
	if s.Area != "" {
		line += " in " + label(s.Area)
	}
	if s.Floor != "" {
		line += " on " + label(s.Floor)
	}
	if s.Kind == devices.Button {
		line += ", presses only"
	} else {
		line += ", " + stateText(s.State) + unitOf(s)
	}
	if s.Kept {
		line += ", a flag"
	}
	if s.Essential {
		line += ", essential"
	}
	if !s.Available {
		line += ", unavailable"
	}
	return line
}

func unitOf(s devices.Status) string {
	if s.Kind == devices.Thermostat {
		return " (°C)"
	}
	if spec, _ := s.Spec(devices.Measured); spec.Unit != "" {
		return " (" + oneLine(plaintext.Shorten(spec.Unit, maxName)) + ")"
	}
	return ""
}

func areaLine(house []devices.Status) string {
	var areas []string
	for _, s := range house {
		if s.Area != "" {
			areas = append(areas, label(s.Area))
		}
	}
	slices.Sort(areas)
	return "Areas: " + cmp.Or(plaintext.Shorten(strings.Join(slices.Compact(areas), " "), 240), "none")
}

func readingLines(statuses []devices.Status) string {
	lines := make([]string, len(statuses))
	for i, s := range statuses {
		switch {
		case s.Kind == devices.Button:
			lines[i] = s.ID + ": a button; it has presses, and no state"
		case !evidence.Proves(s):
			lines[i] = fmt.Sprintf("%s: state unknown: %s. Claim nothing of it; try %s.", s.ID, oneLine(cmp.Or(s.Problem, "it gives no evidence")), toolDiagnose)
		case s.Moving:
			lines[i] = fmt.Sprintf("%s: %s, still moving", s.ID, stateText(s.State))
		default:
			lines[i] = fmt.Sprintf("%s: %s%s (%s)", s.ID, stateText(s.State), unitOf(s), s.Evidence)
		}
	}
	return firstLines(lines)
}

// receiptLines puts what is not verified first, so that no cut hides it.
func receiptLines(receipts []devices.Receipt) string {
	var unverified, verified []string
	for _, r := range receipts {
		what := r.Device + " " + r.Request().String()
		if r.Outcome == devices.Verified {
			verified = append(verified, fmt.Sprintf("verified: %s; it reads %s", what, stateText(r.Observed)))
			continue
		}
		if r.Already {
			verified = append(verified, fmt.Sprintf("not verified, and no failure: %s: %s. Go on.", what, oneLine(r.Reason)))
			continue
		}
		reason := strings.TrimRight(oneLine(cmp.Or(r.Reason, "it is under way")), ".")
		unverified = append(unverified, fmt.Sprintf("NOT DONE (%s): %s: %s. %s", r.Outcome, what, reason, nextStep(r)))
	}
	return firstLines(append(unverified, verified...))
}

func nextStep(r devices.Receipt) string {
	switch r.Outcome {
	case devices.Denied:
		return "Nothing was sent. Do not work around it; tell the person."
	case devices.Failed:
		return "Use " + toolDiagnose + ", or tell the person."
	case devices.Unknown:
		return "It may have happened. Use " + toolRead + "; never repeat a pulse or a dose."
	case devices.AwaitingApproval:
		return "A person must approve write " + r.ID + ". Do not ask again."
	case devices.Pending:
		return "Wait with " + toolGetWrite + " for " + r.ID + "."
	case devices.Planned:
		return "It is in the plan."
	}
	return "Somebody else took over; leave it."
}
