package safety

import "readback/devices"

// The rules that a Denial or a receipt can name.
const (
	RuleApproval  = devices.RuleApproval
	RuleBudget    = "budget"
	RuleBusy      = "busy"
	RuleConfig    = "config"
	RuleEStop     = "estop"
	RuleExcludes  = "excludes"
	RuleFreshRead = "fresh_read"
	RuleHold      = "hold"
	RuleHours     = "hours"
	RuleLockout   = "lockout"
	RuleMaxOn     = "max_on"
	RuleMaxStep   = "max_step"
	RuleMinOff    = "min_off"
	RuleMoving    = "moving"
	RulePerson    = "person"
	RulePosition  = "position"
	RuleRange     = "range"
	RuleRate      = "rate"
	RuleRequires  = "requires"
	RuleRival     = "rival"
	RuleUnwanted  = "unwanted"
	RuleRights    = "rights"
	RuleShutoff   = "shutoff"
	RuleStorage   = "storage"
	RuleTrip      = "trip"
)
