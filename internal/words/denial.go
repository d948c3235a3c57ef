package words

import (
	"strings"
	"time"

	"readback/devices"
)

// denied has a case for each rule that package safety names. Its test holds that none is missing.
func (s Speaker) denied(r devices.Receipt, facts devices.Facts) string {
	name := s.Name(r.Device)
	text := s.latch(r, facts, name) + s.limit(r, facts, name) + s.obstacle(r, facts, name)
	if text == "" {
		text = s.Say("I was not allowed to {1}, so nothing was sent.", "没有获准{1}，指令没有发出。", s.Wish(r.Request()))
	}
	if facts.Supply != "" {
		r.Device, r.Set, facts.Supply = facts.Supply, devices.State{devices.On: devices.Bool(true)}, ""
		return s.Join(s.Say("{1} needs {2}.", "{1}需要{2}。", name, s.Name(r.Device)), s.denied(r, facts))
	}
	return s.Join(text)
}

func (s Speaker) latch(r devices.Receipt, facts devices.Facts, name string) string {
	switch r.Rule {
	case "estop":
		return s.Say("The emergency stop is on, so {1} stays as it is. Resume first, once all is safe.", "紧急停止还没有解除，{1}不能启动。确认安全后请先恢复。", name)
	case "trip":
		if facts.When == nil {
			return s.Say("A safety cut-off has stopped {1}. Find the cause, and then reset it.", "安全保护已经停用了{1}。请先查明原因，再复位。", name)
		}
		return s.Say("{1} was cut off for safety when {2}. See to that, and then reset it.", "因为{2}，安全保护停用了{1}。请先处理，再复位。", name, s.Condition(*facts.When))
	case "hold":
		return s.hold(r, facts, name)
	case "lockout":
		return s.Say("{1} did not confirm its last starts, so I have stopped trying. Look at it, and then reset it.", "{1}连续几次启动都没有确认，已被停用。请先检查，再复位。", name)
	case "storage":
		return s.Join(s.Say("I cannot start {1} now.", "现在不能启动{1}。", name), s.storage(facts))
	case "rival":
		return s.Say("A second gateway is taking the same commands, so I will not start {1}. Switch one of them off.", "另一个网关在接收同样的指令，所以不能启动{1}。请关掉其中一个。", name)
	case "shutoff":
		return s.Say("{1} has not confirmed that it is off, so I will not start it again. Go and look at it.", "{1}还没有确认已经关闭，所以不能再启动。请去看一下。", name)
	}
	return ""
}

func (s Speaker) storage(facts devices.Facts) string {
	if facts.Case == devices.CaseLost {
		return s.Say("My records have a gap, from a restore or from damage. Look over the house, and then resume.", "我的记录不完整，原因是恢复了备份或存储损坏。请检查一下家里的情况，再恢复。")
	}
	return s.Say("I cannot save my records. Free some space on the card, or replace it.", "记录存不进去。请清理或更换存储卡。")
}

func (s Speaker) hold(r devices.Receipt, facts devices.Facts, name string) string {
	note := ""
	if facts.Note != "" {
		note = s.Say(" ({1})", "（{1}）", facts.Note)
	}
	if !facts.Lifts.IsZero() {
		return s.Say("{1} is paused until {2}{3}.", "{1}暂停到{2}{3}。", name, s.Time(facts.Lifts.Round(time.Minute)), note)
	}
	if r.RetryAfter > 0 {
		return s.Say("{1} is paused for another {2}{3}.", "{1}还要暂停{2}{3}。", name, s.Duration(r.RetryAfter.Std()), note)
	}
	return s.Say("{1} is paused{2}. Lift the hold to use it.", "{1}已暂停{2}，解除后才能使用。", name, note)
}

// again says when to try again, if time lifts the denial.
func (s Speaker) again(r devices.Receipt, facts devices.Facts) string {
	wait := r.RetryAfter.Std()
	switch {
	case wait <= 0:
		return ""
	case facts.Lifts.IsZero() || wait < time.Minute:
		return s.Say("You can try again in {1}.", "{1}后可以再试。", s.Duration(wait))
	}
	at := facts.Lifts.Add(time.Minute - time.Second).Truncate(time.Minute) // never too early
	if day := s.day(at.In(s.Now.Location())); day != "" {
		return s.Say("You can try again from {1}.", "{1}起可以再试。", s.Time(at))
	}
	return s.Say("You can try again at {1}.", "{1}可以再试。", s.Time(at))
}

func (s Speaker) limit(r devices.Receipt, facts devices.Facts, name string) string {
	if r.Facts == nil {
		return ""
	}
	span, limit, d := s.Duration(facts.Span.Std()), figure(facts.Limit), s.device(r.Device)
	var text string
	switch rule := r.Rule; {
	case rule == "max_on" && facts.Case == devices.CaseSpent:
		text = s.Say("{1} has run for its {2}. Let it stop first.", "{1}已经开满{2}了，要先停下来。", name, span)
	case rule == "max_on":
		text = s.Say("{1} may run for at most {2} at a time. Ask for less.", "{1}一次最多开{2}，请缩短时间。", name, span)
	case rule == "min_off":
		text = s.Say("{1} has to rest for {2}.", "{1}需要休息{2}。", name, span)
	case rule == "rate":
		text = s.Say("{1} may start only {2} in {3}.", "{1}在{3}内最多启动{2}。", name, s.count(facts.Limit, "time", "次"), span)
	case rule == "hours" && facts.Case == devices.CaseNoClock:
		text = s.Say("{1} may start only at certain hours, and I do not know the time yet. Try again once the clock is set.", "{1}只能在规定时段启动，而我还不知道现在几点。请等时钟校准后再试。", name)
	case rule == "hours":
		from, to, _ := strings.Cut(facts.Hours, "-")
		text = s.Say("{1} may start only between {2} and {3}.", "{1}只能在{2}到{3}之间启动。", name, from, to)
	case rule == "range" && r.Action == devices.Dispense:
		text = s.Say("{1} gives {2} to {3} portions at a time. Ask for a number in between.", "{1}一次只能出{2}到{3}份。", name, figure(facts.Least), limit)
	case rule == "range":
		text = s.Say("{1} must stay between {2} and {3}. Ask for a value in between.", "{1}只能在{2}到{3}之间，请说一个范围内的值。",
			name, s.amount(d, facts.Property, facts.Least), s.amount(d, facts.Property, facts.Limit))
	case rule == "max_step" && facts.Case != devices.CaseNoReading:
		text = s.Say("{1} may change by at most {2} at a time. Go in smaller steps.", "{1}一次最多调{2}，请分几次调。", name, s.difference(d, facts.Property, facts.Limit))
	case rule == "budget" && facts.Case != devices.CaseNoReading:
		text = s.budget(r, facts, name)
	default:
		return ""
	}
	return s.Join(text, s.again(r, facts))
}

func (s Speaker) budget(r devices.Receipt, facts devices.Facts, name string) string {
	amount := func(n float64) string {
		switch facts.Unit {
		case "minutes":
			return s.Duration(time.Duration(n * float64(time.Minute)).Round(time.Second))
		case "portions":
			return s.count(n, "portion", "份")
		}
		return s.count(n, "litre", "升")
	}
	left := s.Say("that is used up.", "已经用完了。")
	if facts.Left >= 1 {
		left = s.Say("only {1} of that is left.", "只剩{1}了。", amount(facts.Left))
	}
	text := s.Say("{1} gets {2} in {3}, and {4}", "{1}在{3}内的限额是{2}，{4}", name, amount(facts.Limit), s.Duration(facts.Span.Std()), left)
	if r.RetryAfter == 0 {
		return s.Join(text, s.Say("Ask for less, or wait until the others have stopped.", "请少要一些，或者等其他设备停下来。"))
	}
	return text
}

func (s Speaker) obstacle(r devices.Receipt, facts devices.Facts, name string) string {
	switch rule := r.Rule; {
	case facts.Case == devices.CaseNoReading || rule == "fresh_read":
		silent := facts.Devices
		if len(silent) == 0 {
			silent = []string{r.Device}
		}
		return s.Say("I need a fresh reading of {2} before I move {1}, and have none. Check its power and its network.",
			"动{1}之前需要{2}的最新读数，但现在没有。请检查它的电源和网络。", name, s.Names(silent))
	case rule == "requires" && facts.When != nil:
		return s.Say("{1} may run only while {2}.", "只有在{2}的时候，{1}才能运行。", name, s.Condition(*facts.When))
	case rule == "excludes" && facts.When != nil:
		return s.Say("{1} may not run while {2}.", "{2}的时候，{1}不能运行。", name, s.Condition(*facts.When))
	case rule == "excludes" && len(facts.Devices) > 0:
		return s.Say("{1} may not run together with {2}. Stop that first.", "{1}不能和{2}同时运行，请先把它停掉。", name, s.Name(facts.Devices[0]))
	case rule == "requires", rule == "excludes":
		return s.Say("{1} may not run now, because of another device.", "因为另一个设备的状态，{1}现在不能运行。", name)
	case rule == "busy":
		return s.Say("{1} is still busy with the last command. Ask again in a moment.", "{1}还在执行上一个指令，请稍后再试。", name)
	case rule == "moving":
		return s.Say("{1} is moving, and a press now could reverse it. Ask again once it stands still.", "{1}正在动，现在按可能会让它反向。请等它停下再试。", name)
	case rule == "position":
		return s.Say("{1} is partly open, so a press could move it either way. Move it by hand first.", "{1}停在半路，按一下可能朝任何方向动。请先手动开到头或关到底。", name)
	case rule == "config", rule == "unwanted":
		return s.Say("The request for {1} came too late, so nothing was sent. Ask again.", "{1}的请求来得太晚，没有执行。请再说一次。", name)
	}
	return s.permission(r, facts, name)
}

func (s Speaker) permission(r devices.Receipt, facts devices.Facts, name string) string {
	switch rule := r.Rule; {
	case rule == "rights" && facts.Case == devices.CaseReadOnly:
		return s.Say("You may look, but not change anything. Ask the owner.", "你只能查看，不能操作。请联系主人。")
	case rule == "rights":
		return s.Say("You may not {1}. Ask the owner.", "你没有权限{1}。请联系主人。", s.Wish(r.Request()))
	case rule == "person" && facts.Case == devices.CaseDoor:
		return s.Say("Only a person may close {1}, since it cannot sense what is in its way. Close it yourself.", "{1}没有防夹感应，只能由人来关。", name)
	case rule == "person" && facts.Case == devices.CaseDoubt:
		return s.Say("{1} did not confirm last time, so only a person may repeat it. Look at it first.", "{1}上次没有确认，只能由人来重试。请先去看一下。", name)
	case rule == "person":
		return s.Say("{1} was stopped after this began, so only a person may start it again.", "{1}在这之后被停过，只能由人重新启动。", name)
	case rule == devices.RuleApproval && facts.Case == devices.CaseRefused:
		return s.Say("The request to {1} was refused by {2}, so nothing was sent.", "{1}的请求被{2}拒绝了，没有执行。", s.Wish(r.Request()), facts.By)
	case rule == devices.RuleApproval:
		return s.Say("Nobody approved the request to {1}, so nothing was sent. Ask again if you still want it.", "{1}的请求没有得到批准，没有执行。需要的话请再说一次。", s.Wish(r.Request()))
	}
	return ""
}
