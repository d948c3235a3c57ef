package safety

import "readback/devices"

// Permit says whether the caller may make the write. It returns a denial, or the reason
// why a person must approve first, or neither.
func Permit(w Write, s Situation) (denial *Denial, ask string) {
	c := w.Caller
	switch {
	case c.Rights.ReadOnly:
		return Deny(RuleRights, "%s may only read; lifts with a token that may write", c.Name).
			With(devices.Facts{Case: devices.CaseReadOnly}), ""
	case w.Move == Stop:
		return nil, ""
	case !c.Rights.Covers(w.Device) && c.Rights.AskBeyond:
		return nil, "this is beyond the rights of " + c.Name
	case !c.Rights.Covers(w.Device):
		return Deny(RuleRights, "%s may not start irreversible devices; lifts with wider rights", c.Name), ""
	}
	starts := w.Move == Start || w.Move == Restore
	if reason := onlyAPerson(w, s); starts && reason != "" && !c.IsPerson() {
		why := personReasons[reason]
		if c.Role == devices.Routine {
			return Deny(RulePerson, "%s; lifts with a person's own request", why).
				With(devices.Facts{Case: reason}), ""
		}
		return nil, why
	}
	agent := c.IsAgent()
	switch {
	case agent && w.Device.Undecided:
		return nil, "nobody has decided yet what this device is"
	case c.Mode == devices.ModeAsk:
		return nil, "every write asks in mode ask"
	case w.Limits.Approve == ApproveAlways && w.activates():
		return nil, "the config says approve: always"
	case starts && agent && c.Mode != devices.ModeUnattended && w.Limits.Approve != ApproveNever:
		return nil, "an agent's start waits for a person"
	}
	return nil, ""
}

var personReasons = map[devices.Case]string{
	devices.CaseDoor:    "only a person closes a door that has no obstruction sensor",
	devices.CaseStopped: "it was stopped, or the gateway restarted, after this work began",
	devices.CaseDoubt:   "its last pulse or dose was not verified, so only a person may repeat it",
}

// onlyAPerson gives the reason, if any, that no mode or setting can waive.
func onlyAPerson(w Write, s Situation) devices.Case {
	switch {
	case isDoor(w.Device) && !LetsPeopleThrough(w.Device, w.Target) && !w.Limits.ObstructionSensor:
		return devices.CaseDoor
	case s.Interrupted:
		return devices.CaseStopped
	case s.InDoubt && w.Caller.Role != devices.Routine:
		return devices.CaseDoubt
	}
	return ""
}
