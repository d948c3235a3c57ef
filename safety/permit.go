package safety

import "readback/devices"

// Permit says whether the caller may make the write. It returns a denial, or the reason
// why a person must approve first, or neither.
func Permit(w Write, s Situation) (denial *Denial, ask string) {
	c := w.Caller
	switch {
	case c.Rights.ReadOnly:
		return Deny(RuleRights, "%s may only read; lifts with a token that may write", c.Name), ""
	case w.Move == Stop:
		return nil, ""
	case !c.Rights.Covers(w.Device) && c.Rights.AskBeyond:
		return nil, "this is beyond the rights of " + c.Name
	case !c.Rights.Covers(w.Device):
		return Deny(RuleRights, "%s may not start irreversible devices; lifts with wider rights", c.Name), ""
	}
	starts := w.Move == Start || w.Move == Restore
	if why := onlyAPerson(w, s); starts && why != "" && !c.IsPerson() {
		if c.Role == devices.Routine {
			return Deny(RulePerson, "%s; lifts with a person's own request", why), ""
		}
		return nil, why
	}
	agent := !c.IsPerson() && c.Role != devices.Routine
	switch {
	case c.Mode == devices.ModeAsk:
		return nil, "every write asks in mode ask"
	case w.Limits.Approve == ApproveAlways && w.activates():
		return nil, "the config says approve: always"
	case starts && agent && c.Mode != devices.ModeUnattended && w.Limits.Approve != ApproveNever:
		return nil, "an agent's start waits for a person"
	}
	return nil, ""
}

// onlyAPerson gives the reason, if any, that no mode or setting can waive.
func onlyAPerson(w Write, s Situation) string {
	switch {
	case isDoor(w.Device) && !LetsPeopleThrough(w.Device, w.Target) && !w.Limits.ObstructionSensor:
		return "only a person closes a door that has no obstruction sensor"
	case s.Interrupted:
		return "it was stopped, or the gateway restarted, after this work began"
	case s.InDoubt && w.Caller.Role != devices.Routine:
		return "its last pulse or dose was not verified, so only a person may repeat it"
	}
	return ""
}
