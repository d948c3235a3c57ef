package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"time"
	"unicode"

	"golang.org/x/term"
	"golang.org/x/text/width"

	"readback/devices"
)

func (a *app) printf(format string, args ...any) {
	_, _ = io.WriteString(a.out, plainLines(fmt.Sprintf(format, args...))) // there is nowhere to report a closed stdout
}

// warn tells a person of something that does not spoil the command, if there is anything.
func (a *app) warn(text string) {
	if text != "" && !a.json {
		_, _ = fmt.Fprintln(a.errOut, "warning:", plainLines(text))
	}
}

// plainLines keeps a device's or a model's text from steering the terminal.
func plainLines(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' {
			return ' '
		}
		return r
	}, text)
}

// show prints a value as JSON if that was asked for, and otherwise for people.
func show[T any](a *app, value T, forPeople func()) error {
	if !a.json {
		forPeople()
		return nil
	}
	encoder := json.NewEncoder(a.out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// table aligns columns, also with wide characters. The first row is the heading.
func (a *app) table(rows [][]string) {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], columns(cell))
		}
	}
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			line.WriteString(cell + strings.Repeat(" ", widths[i]-columns(cell)+2))
		}
		a.printf("%s\n", strings.TrimRight(line.String(), " "))
	}
}

func columns(text string) (n int) {
	for _, r := range text {
		n++
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			n++
		}
	}
	return n
}

// list prints a table with a row for each item, or says that there are none.
func list[T any](a *app, items []T, none string, heading []string, row func(T) []string) error {
	return show(a, items, func() {
		if len(items) == 0 {
			a.printf("%s\n", none)
			return
		}
		rows := [][]string{heading}
		for _, item := range items {
			rows = append(rows, row(item))
		}
		a.table(rows)
	})
}

func isTerminal[T any](stream T) bool {
	file, ok := any(stream).(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func clockTime(t time.Time) string {
	if t.IsZero() {
		return "-"
	}
	return t.Local().Format(time.DateTime)
}

// homeTime is clockTime for a time in the home's zone, which it names if this machine's differs.
func homeTime(t time.Time) string {
	if at := t.Format(time.DateTime); !t.IsZero() && at != clockTime(t) {
		return at + " at home"
	}
	return clockTime(t)
}

func age(t time.Time) string {
	if t.IsZero() {
		return "never"
	}
	return devices.Duration(max(time.Since(t), 0).Round(time.Second)).String() + " ago"
}

// receiptLine says in one line what became of a write.
func receiptLine(r devices.Receipt) string {
	line := fmt.Sprintf("%s: %s %s", r.Outcome, r.Device, r.Request())
	if r.Outcome == devices.Verified {
		line += fmt.Sprintf(" (reads %s; %s, %.0f ms", cmp.Or(r.Observed.String(), "as asked"), r.Evidence, r.Millis)
		if r.Attempts > 1 {
			line += fmt.Sprintf(", %d attempts", r.Attempts)
		}
		if !r.Until.IsZero() {
			line += "; until " + r.Until.Local().Format(time.TimeOnly)
		}
		line += ")"
	}
	if r.Already {
		line += " (already so)"
	}
	if r.Reason != "" {
		line += ": " + r.Reason
	}
	return line
}

// showReceipt prints a receipt, and returns its exit code.
func (a *app) showReceipt(r devices.Receipt) error {
	return cmp.Or(show(a, r, func() { a.printReceipt(r) }), exitFor(r.Outcome))
}

func (a *app) printReceipt(r devices.Receipt) {
	a.printf("%s\n", receiptLine(r))
	if r.Say != "" {
		a.printf("  %s\n", r.Say)
	}
	switch r.Outcome {
	case devices.AwaitingApproval:
		a.printf("  decide with: gateway approve %s\n", r.ID)
	case devices.Failed, devices.Unknown, devices.Pending:
		a.printf("  more: gateway why %s\n", r.ID)
	}
	if !r.Durable && !r.DryRun && r.ID != "" {
		a.printf("  this could not be stored in the journal\n")
	}
}

// printAlert puts the plain sentence first. The message after it has the ids and the command to run.
func (a *app) printAlert(mark string, alert devices.Alert) {
	a.printf("%s  %s%s\n", clockTime(alert.Time), mark, cmp.Or(alert.Say, alert.Message))
	if command := remedy(alert); command != "" && !alert.Cleared {
		a.printf("  To end this: gateway %s\n", command)
	}
}

// remedy is the command with which a person ends an alert, if there is one.
func remedy(alert devices.Alert) string {
	if alert.Facts != nil && alert.Facts.Case == devices.CaseLost {
		return "resume"
	}
	_, subject, _ := strings.Cut(alert.ID, "/")
	return map[devices.AlertKind]string{
		devices.AlertAlarm: "acknowledge", devices.AlertEStop: "resume", devices.AlertApproval: "approve " + alert.Write,
		devices.AlertTrip: "reset " + subject, devices.AlertLockout: "reset " + subject, devices.AlertOneShot: "reset " + subject,
		devices.AlertShutOff: "reset --write-off " + subject,
	}[alert.Kind]
}
