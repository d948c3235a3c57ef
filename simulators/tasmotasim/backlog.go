package tasmotasim

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

const (
	// commandPause is SetOption34 as it ships.
	commandPause = 200 * time.Millisecond
	maxQueued    = 30
)

// backlog is the firmware's one queue of commands. It has one wait, which every command sets anew,
// whoever sent it. So a mere question ends a Delay.
type backlog struct {
	lines []string
	// hurried is set by Backlog0, and drops the pauses of all that is queued.
	hurried bool
	timer   *time.Timer
}

func (b *backlog) clear() {
	b.lines = nil
	if b.timer != nil {
		b.timer.Stop()
	}
}

// wait replaces the queue's wait.
func (d *Device) wait(length time.Duration) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.backlog.timer != nil {
		d.backlog.timer.Stop()
	}
	if len(d.backlog.lines) > 0 {
		d.backlog.timer = time.AfterFunc(length, d.runQueued)
	}
}

// execute carries out one line, from the broker or from the queue.
func (d *Device) execute(line string) {
	d.wait(commandPause)
	switch word, index, value := split(line); word {
	case "backlog":
		d.enqueue(value, strings.HasPrefix(strings.ToLower(line), "backlog0"))
		d.runQueued()
	case "delay":
		tenths, err := strconv.Atoi(value)
		if err != nil || tenths < 2 || tenths > 3600 {
			tenths = 2
		}
		d.wait(time.Duration(tenths) * time.Second / 10)
		d.result("Delay", fmt.Sprintf(`"Delay":%d`, tenths))
	default:
		d.run(word, index, value)
	}
}

func (d *Device) enqueue(commands string, hurried bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if commands == "" {
		d.backlog.clear()
	}
	d.backlog.hurried = hurried
	for line := range strings.SplitSeq(commands, ";") {
		word, _, _ := split(line)
		if word != "" && word != "backlog" && len(d.backlog.lines) < maxQueued {
			d.backlog.lines = append(d.backlog.lines, line)
		}
	}
}

// runQueued runs the next command, and those after it that have no pause.
func (d *Device) runQueued() {
	for noDelay := false; ; {
		d.mu.Lock()
		if len(d.backlog.lines) == 0 {
			d.mu.Unlock()
			return
		}
		line, hurried := d.backlog.lines[0], d.backlog.hurried
		d.backlog.lines = d.backlog.lines[1:]
		d.mu.Unlock()
		if word, _, _ := split(line); word == "nodelay" {
			noDelay = true
			continue
		}
		d.execute(line)
		if !noDelay && !hurried {
			return
		}
		noDelay = false
	}
}
