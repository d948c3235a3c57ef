package words

import (
	"strconv"
	"time"

	"readback/devices"
)

// Title heads an alert, in a few words.
func (s Speaker) Title(a devices.Alert) string {
	name := s.Name(a.Device)
	switch a.Kind {
	case devices.AlertEStop:
		return s.Say("Emergency stop is on", "已紧急停止")
	case devices.AlertTrip:
		return s.tripTitle(a.Facts)
	case devices.AlertApproval:
		return s.approvalTitle(a)
	case devices.AlertAlarm:
		if a.Device == "" {
			return s.Say("Alarm", "警报")
		}
	}
	title, known := titles[a.Kind]
	if !known {
		title = titles[devices.AlertNotice]
	}
	return s.Say(title[0], title[1], name)
}

var titles = map[devices.AlertKind][2]string{
	devices.AlertAlarm:     {"Alarm: {1}", "警报：{1}"},
	devices.AlertShutOff:   {"Not confirmed off: {1}", "未确认关闭：{1}"},
	devices.AlertLockout:   {"Locked out: {1}", "已停用：{1}"},
	devices.AlertSilent:    {"Gone silent: {1}", "已失联：{1}"},
	devices.AlertBattery:   {"Low battery: {1}", "电量不足：{1}"},
	devices.AlertStorage:   {"Records are in trouble", "记录出了问题"},
	devices.AlertTimer:     {"Its own timer is not set: {1}", "自带定时器未启用：{1}"},
	devices.AlertInterlock: {"May still be running: {1}", "可能还在运行：{1}"},
	devices.AlertOneShot:   {"Not confirmed: {1}", "未确认：{1}"},
	devices.AlertRival:     {"A second gateway", "出现了另一个网关"},
	devices.AlertNotice:    {"Notice", "通知"},
}

func (s Speaker) tripTitle(facts *devices.Facts) string {
	if facts == nil || facts.When == nil {
		return s.Say("Safety cut-off", "安全保护已动作")
	}
	running := s.namesOf(facts.Halts, func(h devices.Halt) bool { return !h.Confirmed && h.Runs }, "Not shut yet: {1}", "还没有关闭：{1}")
	if running != "" {
		return running
	}
	return s.Say("Safety cut-off: {1}", "安全保护已动作：{1}", s.Names(facts.When.Devices()))
}

func (s Speaker) approvalTitle(a devices.Alert) string {
	if a.Facts == nil || a.Facts.Request == nil {
		return s.Say("Approve: {1}?", "是否批准：{1}？", s.Name(a.Device))
	}
	move := *a.Facts.Request
	if len(a.Facts.Moves) > 0 {
		move = a.Facts.Moves[0]
	}
	if len(a.Facts.Covers) > 0 {
		return s.Say("Approve: {1}, and the rest of its routine?", "是否批准：{1}，以及例程的后续步骤？", s.Join(s.Wish(move)))
	}
	return s.Say("Approve: {1}?", "是否批准：{1}？", s.Join(s.Wish(move)))
}

// Line is a title with its sentence.
type Line struct{ Title, Say string }

// BrokerDown tells of a broker that is not connected. Its reason may follow.
func (s Speaker) BrokerDown() Line {
	return Line{s.Say("No connection to the broker", "连不上消息服务器"),
		s.Say("The broker is not connected, so MQTT devices are out of reach", "消息服务器没有连上，所以联系不上 MQTT 设备")}
}

// ReloadRefused tells of a config that was not taken. Its reason may follow.
func (s Speaker) ReloadRefused() Line {
	return Line{s.Say("The new config was refused", "新的配置被拒绝"),
		s.Say("The last reload was refused, and the old config is in force", "上次重新加载被拒绝，仍在使用旧的配置")}
}

// NoClock tells of a clock that cannot be believed.
func (s Speaker) NoClock() Line {
	return Line{s.Say("The clock is not set", "时钟还没有校准"),
		s.Say("The clock has not been set since the reboot, so hours deny and schedules wait.", "重启后时钟还没有校准，有时段限制的设备不能启动，定时任务也在等待。")}
}

// StillShut asks for an essential device back, after a trip has been reset.
func (s Speaker) StillShut(id string) Line {
	return Line{s.Say("Still shut off: {1}", "仍然关闭：{1}", s.Name(id)),
		s.Say("The safety cut-off is reset, and {1} stays off until a person brings it back.", "安全保护已复位，但{1}要等有人重新打开。", s.Name(id))}
}

// HeldByTrip tells of a trip without its cause.
func (s Speaker) HeldByTrip(ids []string) Line {
	return Line{s.Say("Safety cut-off", "安全保护已动作"), s.Say("Not to be started until the owner resets it: {1}.", "在主人复位之前不能启动：{1}。", s.Names(ids))}
}

// Hold tells of a pause. A zero time is until it is released.
func (s Speaker) Hold(ids []string, by string, until time.Time) Line {
	say := s.Say("Held by {1} until it is released.", "由{1}暂停，直到解除。", by)
	if !until.IsZero() {
		say = s.Say("Held by {1} until {2}.", "由{1}暂停到{2}。", by, s.Time(until.Round(time.Minute)))
	}
	return Line{s.Say("On hold: {1}", "已暂停：{1}", s.Names(ids)), say}
}

// Draft tells of a routine that waits for a person.
func (s Speaker) Draft(routine, by string, replaces bool) Line {
	title := s.Say("Save the routine {1}?", "是否保存例程 {1}？", routine)
	if replaces {
		title = s.Say("Replace the routine {1}?", "是否替换例程 {1}？", routine)
	}
	return Line{title, s.Say("Drafted by {1}. Once it is saved, it runs without asking.", "由{1}起草。保存后，它运行时不再询问。", by)}
}

// Doubt tells of a device whose word is not borne out.
func (s Speaker) Doubt(id string) string {
	return s.Join(s.Say("What {1} says is not confirmed. Go and look at it.", "{1}的状态没有得到证实，请去看一下。", s.Name(id)))
}

// Press tells of a button's last press.
func (s Speaker) Press(press string, at time.Time) string {
	how, known := map[string][2]string{
		devices.PressSingle: {"Pressed once", "单击"}, devices.PressDouble: {"Pressed twice", "双击"},
		devices.PressTriple: {"Pressed three times", "三击"}, devices.PressHold: {"Held", "长按"}, devices.PressRelease: {"Let go", "松开"},
	}[press]
	if !known {
		return press + " · " + s.Time(at)
	}
	return s.Say(how[0], how[1]) + " · " + s.Time(at)
}

// Counted says one sentence for one thing and another for several. In each, {1} is their number.
func (s Speaker) Counted(n int, one, several, chinese string) string {
	if n == 1 {
		several = one
	}
	return s.Say(several, chinese, strconv.Itoa(n))
}

// Amount is a number with its unit.
func (s Speaker) Amount(n float64, unit string) string { return s.withUnit(n, unit) }

// Day names a day of the recent past.
func (s Speaker) Day(t time.Time) string {
	if day := s.day(t.In(s.Now.Location())); day != "" {
		return s.Join(day)
	}
	return s.Say("Today", "今天")
}

// Weekdays lists days of the week.
func (s Speaker) Weekdays(days []time.Weekday) string {
	var names []string
	for _, day := range days {
		names = append(names, s.Say(day.String(), "周"+string([]rune("日一二三四五六")[day])))
	}
	return s.list(names, " and ", "和")
}
