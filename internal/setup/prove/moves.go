package prove

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"readback/devices"
	"readback/internal/front/api"
	"readback/internal/hub"
)

// longestRun ends a start by itself, if the person walks away.
const longestRun = 30 * time.Second

// checkReading compares the device's word at rest with what the person sees.
func (s *session) checkReading(ctx context.Context) error {
	const check = "reading"
	d, state := s.before, s.before.State
	running, known := d.Running(state)
	switch {
	case d.Undecided && d.Off() != nil && (running || !known):
		return s.stop(check, hub.CheckOpen, d.Name+" is undecided and may have to stay on; say in the config what it is, and then prove it", "")
	case s.inUse():
		return s.stop(check, hub.CheckOpen, d.Name+" is in use; prove it when it is at rest", "")
	case d.Kind == devices.Button:
		return s.checkPress(ctx)
	case d.Traits.OneWay || len(d.Properties) == 0:
		s.note(check, hub.CheckSkipped, "it gives no evidence", "")
		return nil
	case !d.Fresh && !d.Traits.Sleepy:
		return s.stop(check, hub.CheckFailed, "it does not answer a read; run: gateway doctor", "")
	case state[d.Properties[0].Name].IsZero():
		s.note(check, hub.CheckSkipped, "it cannot be asked, and has not spoken yet", "")
		return nil
	case d.Kind == devices.Dispenser:
		s.note(check, hub.CheckPassed, "its counter answers", "")
		return nil
	}
	main := d.Properties[0].Name
	says := s.speaker.State(d.ID, devices.State{main: state[main]})
	answer, err := s.person.Ask(ctx, fmt.Sprintf("%s says that it is %s. Is that so?", d.Name, says), Yes, No)
	if err != nil {
		return err
	}
	if answer == No {
		return s.stop(check, hub.CheckFailed, "it says that it is "+says+", and you saw otherwise", s.invertLine())
	}
	s.note(check, hub.CheckPassed, "it says that it is "+says+", as you saw", "")
	return nil
}

func (s *session) inUse() bool {
	d := s.before
	running, _ := d.Running(d.State)
	busy := d.Moving || len(d.Wanted) > 0 || !d.Until.IsZero()
	return busy || (running && s.isGuarded() && !d.Essential)
}

// invertLine is how the device's driver is told that it is the other way round.
func (s *session) invertLine() string {
	isCover := s.before.Kind == devices.Cover
	switch driver := s.setup.Driver; {
	case s.before.Kind == devices.Thermostat:
		return ""
	case driver == "mqtt" && isCover:
		return "driver: {range: [100, 0]}, or the other order if that is there"
	case driver == "mqtt":
		return "driver: swap the words for true and false under values and states"
	case driver == "gpio" && isCover:
		return "driver: swap forward_pin with reverse_pin, and open_pin with closed_pin"
	case driver == "esphome":
		return "in the node's own YAML, inverted: true on its pin, or its two actions swapped"
	case driver == "homekit" || driver == "matter" || driver == "virtual":
		return ""
	}
	return "driver: {invert: true}, or remove that if it is there"
}

// plan is there and back again.
func (s *session) plan() []api.Write {
	d, was := s.before, s.before.State
	there := func(name devices.Property, first, second devices.Value) []api.Write {
		return []api.Write{{Set: devices.State{name: first}}, {Set: devices.State{name: second}}}
	}
	switch d.Kind {
	case devices.Sensor, devices.Button:
		return nil
	case devices.Thermostat:
		if was[devices.Target].IsZero() {
			return nil // it could not be put back
		}
		return there(devices.Target, s.nearbyTarget(), was[devices.Target])
	case devices.Dispenser:
		return []api.Write{{Action: devices.Dispense}}
	case devices.Cover:
		if was[devices.Position].Number() > 50 {
			return there(devices.Position, devices.Number(0), devices.Number(100))
		}
		return there(devices.Position, devices.Number(100), devices.Number(0))
	}
	main := d.Properties[0].Name
	writes := there(main, devices.Bool(!was[main].Bool()), devices.Bool(was[main].Bool()))
	if s.isGuarded() && d.Kind != devices.Lock && !d.Essential && !was[main].Bool() {
		writes[0].For = s.runFor(longestRun)
	}
	return writes
}

// nearbyTarget is a degree from the present one, within what the device and its limits allow.
func (s *session) nearbyTarget() devices.Value {
	now, highest := s.before.State[devices.Target].Number(), s.before.Properties[0].Max
	if allowed, limited := s.before.Ranges[devices.Target]; limited {
		highest = min(highest, allowed[1])
	}
	if now+1 > highest {
		return devices.Number(now - 1)
	}
	return devices.Number(now + 1)
}

func (s *session) runFor(length time.Duration) *devices.Duration {
	return new(min(devices.Duration(length), cmp.Or(s.before.MaxOn, devices.Duration(length))))
}

// checkMoves holds each receipt against what the person saw.
func (s *session) checkMoves(ctx context.Context) error {
	if running, _ := s.before.Running(s.before.State); running && s.before.Essential {
		s.person.Tell("Something depends on " + s.before.Name + " staying on. I switch it on again at the end.")
	}
	if s.before.Undecided {
		s.person.Tell(s.before.Name + " is undecided: it may work a door, a pump or a heater. Agree only if you know what it does.")
	}
	for _, w := range s.plan() {
		r, err := s.moveOrStop(ctx, w)
		if err != nil {
			return err
		}
		w.For = nil
		choices := []string{Yes, No}
		if s.before.Kind == devices.Cover {
			choices = append(choices, Opposite)
		}
		saw, err := s.person.Ask(ctx, "I tried to "+s.wish(w)+". Did you see that happen, all the way?", choices...)
		if err != nil {
			return err
		}
		if err := s.judgeMove(s.wish(w), r, saw); err != nil {
			return err
		}
	}
	return nil
}

// moveOrStop ends a run that the proof has begun without asking, since a stop waits for nobody.
func (s *session) moveOrStop(ctx context.Context, w api.Write) (devices.Receipt, error) {
	if len(s.moves) > 0 && s.moves[len(s.moves)-1].For != 0 {
		return s.write(ctx, w)
	}
	return s.move(ctx, "move", w)
}

func (s *session) judgeMove(wish string, r devices.Receipt, saw string) error {
	const check = "move"
	verified := r.Outcome == devices.Verified
	switch {
	case saw == Opposite:
		return s.stop("direction", hub.CheckFailed, "told to "+wish+", it went the other way", s.invertLine())
	case verified && saw == No:
		return s.stop(check, hub.CheckFailed, "the gateway verified the command to "+wish+", and you saw that it did not happen",
			"verify: {witness: {device: SENSOR, above: 1}}, with a meter or a switch that sees it")
	case saw == No:
		return s.stop(check, hub.CheckFailed, "it did not obey the command to "+wish+", and the gateway rightly said "+string(r.Outcome), "")
	case verified:
		s.note(check, hub.CheckPassed, "the command to "+wish+" was verified, as you saw", "")
	case r.Already || s.before.Traits.OneWay:
		s.note(check, hub.CheckPassed, "it obeyed the command to "+wish+", which only you can confirm", "")
	case r.Facts != nil && r.Facts.Case == devices.CaseWitness:
		return s.stop("witness", hub.CheckFailed, "it obeyed the command to "+wish+", and its witness did not follow",
			"verify: {settle: 10s, timeout: 30s}, or correct the witness's threshold")
	default:
		return s.stop(check, hub.CheckFailed, "it obeyed the command to "+wish+", and the gateway said "+string(r.Outcome)+": "+r.Reason,
			"verify: {timeout: "+devices.Duration(3*time.Duration(r.Millis)*time.Millisecond).Std().Round(time.Second).String()+"}, if it is only slow")
	}
	return nil
}

// checkWitness needs the witness to have agreed in both directions.
func (s *session) checkWitness(context.Context) error {
	const check = "witness"
	unwitnessed := slices.ContainsFunc(s.moves, func(r devices.Receipt) bool { return r.Evidence != devices.Witnessed })
	switch {
	case s.before.Kind.ReadOnly():
	case s.setup.Witness == "":
		s.note(check, hub.CheckSkipped, "it has none", "")
	case unwitnessed:
		s.note(check, hub.CheckOpen, s.setup.Witness+" could not tell; prove it while the others that it sees are off", "")
	default:
		s.note(check, hub.CheckPassed, s.setup.Witness+" followed it both ways", "")
	}
	return nil
}
