package main

import (
	"bufio"
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/term"

	"readback/devices"
	"readback/internal/setup/decide"
	"readback/internal/setup/discover"
)

// person answers questions. Once the input has ended, every answer is empty and err is set.
type person struct {
	app   *app
	lines *bufio.Scanner
	err   error
}

var errInputEnded = errors.New("the input ended, and nothing was written")

func newPerson(a *app) *person { return &person{app: a, lines: bufio.NewScanner(a.in)} }

func (p *person) line(question string) string {
	if p.err != nil {
		return ""
	}
	p.app.printf("%s ", question)
	if !p.lines.Scan() {
		p.err = errInputEnded
	}
	return p.lines.Text()
}

// ask repeats a question until the answer is taken.
func (p *person) ask(question string, take func(answer string) error) {
	for answer := p.line(question); p.err == nil; answer = p.line(question) {
		err := take(strings.TrimSpace(answer))
		if err == nil {
			return
		}
		p.app.printf("  %s\n", err)
	}
}

func (p *person) agrees(question string, byDefault bool) bool {
	agreed, choices := byDefault, " [y/N]"
	if byDefault {
		choices = " [Y/n]"
	}
	p.ask(question+choices, func(answer string) error {
		switch strings.ToLower(answer) {
		case "":
		case "y", "yes":
			agreed = true
		case "n", "no":
			agreed = false
		default:
			return errors.New("answer y or n")
		}
		return nil
	})
	return agreed
}

// chooseBroker is empty if the gateway is to run its own.
func (p *person) chooseBroker(found []string) (broker string) {
	question := "None was found. Type its address, like 192.168.1.10, or Enter if you have none:"
	if len(found) > 0 {
		broker, question = found[0], `Which is yours? Enter for the first, its number, another address, or "none":`
	}
	for i, address := range found {
		p.app.printf("  %d  %s\n", i+1, address)
	}
	p.ask(question, func(answer string) error {
		switch n, err := strconv.Atoi(answer); {
		case answer == "":
		case strings.EqualFold(answer, "none"):
			broker = ""
		case err != nil:
			if _, err := (&scanFlags{broker: answer}).mqtt(); err != nil {
				return err
			}
			broker = answer
		case n < 1 || n > len(found):
			return errors.New("no broker has that number")
		default:
			broker = found[n-1]
		}
		return nil
	})
	return broker
}

func (p *person) credentials() (username, password string) {
	if username = strings.TrimSpace(p.line("The broker's user name (Enter gives up):")); username == "" {
		return "", ""
	}
	terminal, ok := p.app.in.(*os.File)
	if !ok || !isTerminal(terminal) {
		return username, p.line("Its password:")
	}
	p.app.printf("Its password: ")
	typed, err := term.ReadPassword(int(terminal.Fd()))
	if p.app.printf("\n"); err != nil {
		p.err = errInputEnded
	}
	return username, string(typed)
}

// settle asks what a device is, until a decision is taken or the person leaves it open.
func (p *person) settle(d discover.Device, apply func(decide.Decision) error) {
	doubt, _, _ := strings.Cut(d.Decide, ". If so")
	p.app.printf("\n%s (%s): %s.\n", d.Name, strings.Join(slices.DeleteFunc([]string{d.ID, d.Model}, isEmpty), ", "), doubt)
	for _, thing := range decide.Things(d) {
		p.app.printf("  %-10s %s\n", thing.Word, thing.Meaning)
	}
	if d.Kind == devices.Switch {
		p.app.printf("  Leave a door's or a gate's relay undecided: it needs a pulse and an end switch, in the config.\n")
	}
	p.ask("What is it? Enter leaves it undecided:", func(answer string) error {
		if answer == "" {
			return nil
		}
		thing, err := decide.ParseThing(d, answer)
		if err != nil {
			return err
		}
		return apply(p.describe(thing))
	})
}

func isEmpty(text string) bool { return text == "" }

// describe never suggests a time limit: a wrong one would shut a main valve, or stop a sump pump.
func (p *person) describe(thing decide.Thing) decide.Decision {
	decision := decide.Decision{Thing: thing}
	if !thing.Runs() {
		return decision
	}
	decision.Essential = p.agrees("Is it essential, like a main valve, a sump pump or a freezer, so that even the emergency stop leaves it on?", false)
	if decision.Essential {
		return decision
	}
	question := "How long may it stay on, like 30m? Enter for no limit:"
	if thing.NeedsLimit() {
		question = `How long may it run before the gateway stops it, like 30m, or "none"?`
	}
	p.ask(question, func(answer string) (err error) {
		if answer != "" || thing.NeedsLimit() {
			decision.Limit, err = decide.ParseLimit(answer)
		}
		return err
	})
	return decision
}
