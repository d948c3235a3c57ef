package words

import (
	"cmp"

	"readback/devices"
)

// Alert says what a person must look at, or that it is over. A notice is in its author's own words.
func (s Speaker) Alert(a devices.Alert) string {
	var facts devices.Facts
	if a.Facts != nil {
		facts = *a.Facts
	}
	switch {
	case a.Kind == devices.AlertNotice, a.Kind == devices.AlertAlarm && a.Device == "" && !a.Cleared:
		return cmp.Or(a.Say, a.Message)
	case a.Cleared:
		return s.Join(s.allClear(a))
	}
	return s.Join(s.raised(a, facts))
}

func (s Speaker) raised(a devices.Alert, facts devices.Facts) string {
	name := s.Name(a.Device)
	switch a.Kind {
	case devices.AlertAlarm:
		return s.alarm(a.Device)
	case devices.AlertShutOff:
		if facts.Request != nil {
			return s.Say("The boost of {1} is over, and it has not confirmed that it is {2} again. I keep trying. Check it yourself.",
				"{1}的临时调温已到时间，但它没有确认恢复为{2}。我还在尝试，请去看一下。", name, s.State(a.Device, facts.Request.Set))
		}
		return s.Say("{1} should be off, and has not confirmed it. I keep trying. Go and shut it yourself.", "{1}应该关闭，但一直没有确认。我还在尝试，请去手动关一下。", name)
	case devices.AlertTrip:
		return s.trip(facts)
	case devices.AlertLockout:
		return s.Say("{1} did not confirm its last starts, so I have stopped using it. Look at it, and then reset it.", "{1}连续几次启动都没有确认，已被停用。请先检查，再复位。", name)
	case devices.AlertApproval:
		if facts.Request == nil {
			return s.Say("A request for {1} waits for your approval.", "有一个关于{1}的请求等你批准。", name)
		}
		return s.approval(facts)
	case devices.AlertSilent:
		return s.Say("{1} no longer answers. Check its power or its battery, and its network.", "{1}没有回应了。请检查它的电源或电池，还有网络。", name)
	case devices.AlertBattery:
		return s.Say("The battery of {1} is low. Replace it soon.", "{1}的电量不足，请尽快换电池。", name)
	case devices.AlertStorage:
		return s.Join(s.storage(facts), s.Say("Until then I start no valve or motor. Lights and stops still work.", "在这之前不会启动阀门和电机，灯和停止指令照常可用。"))
	case devices.AlertEStop:
		return s.emergency(facts)
	case devices.AlertTimer:
		return s.Say("{1} has not confirmed its own timer, so it would stay on if I went down. Keep an eye on it.", "{1}没有确认自己的定时器，万一网关停机，它不会自己关闭。请留意。", name)
	case devices.AlertInterlock:
		return s.Say("{1} did not confirm its stop, and may be running against a closed valve. Go and switch it off.", "{1}没有确认已经停止，可能正对着关闭的阀门运行。请去把它关掉。", name)
	case devices.AlertOneShot:
		return s.Say("I cannot tell whether {1} did what it was told. Look at it before anyone asks again.", "无法确认{1}有没有执行。请先去看一下，再决定要不要重试。", name)
	case devices.AlertRival:
		return s.Say("A second gateway is taking the same commands, so I start no valve or motor. Switch one of them off.", "另一个网关在接收同样的指令，所以不会启动阀门和电机。请关掉其中一个。")
	}
	return a.Message
}

func (s Speaker) alarm(id string) string {
	danger := s.Say("carbon monoxide", "一氧化碳")
	switch s.device(id).Class {
	case "smoke":
		danger = s.Say("smoke", "烟雾")
	case "gas":
		danger = s.Say("gas", "燃气")
	case "leak":
		danger = s.Say("water", "漏水")
	}
	return s.Say("Alarm: {1} has sensed {2}. I repeat this until someone acknowledges it.", "警报：{1}检测到{2}。在有人确认之前，我会一直提醒。", s.Name(id), danger)
}

func (s Speaker) trip(facts devices.Facts) string {
	if facts.When == nil {
		return s.Say("A safety cut-off has acted. Find the cause, and then reset it.", "安全保护已经动作。请先查明原因，再复位。")
	}
	if len(facts.Halts)+len(facts.Readings) > 0 {
		return s.standingTrip(facts)
	}
	unconfirmed := ""
	if facts.Case == devices.CaseNoReading {
		unconfirmed = s.Say("Not all of that is confirmed, so go and look.", "还没有全部确认关闭，请去看一下。")
	}
	return s.Join(
		s.Say("{1}, so I am shutting off {2}.", "{1}，所以我正在关闭{2}。", s.Condition(*facts.When), s.Names(facts.Devices)),
		unconfirmed, s.Say("See to the cause, and then reset it.", "请先处理，再复位。"),
	)
}

func (s Speaker) emergency(facts devices.Facts) string {
	text := s.Say("The emergency stop is on. Nothing starts until a person resumes.", "紧急停止已启动，有人恢复之前不会启动任何设备。")
	text = s.Join(text, s.Halts(facts.Halts))
	if len(facts.Devices) == 0 {
		return text
	}
	return s.Join(text, s.LeftUndecided(facts.Devices))
}

// LeftUndecided names the devices that a stop for the whole house has passed by.
func (s Speaker) LeftUndecided(ids []string) string {
	return s.Say("I left {1} alone, since nobody has said whether that is safe to switch off. Check that yourself.", "{1}还没有确认能不能断电，所以我没有动，请自己检查。", s.Names(ids))
}

func (s Speaker) allClear(a devices.Alert) string {
	name := s.Name(a.Device)
	switch a.Kind {
	case devices.AlertAlarm:
		return s.Say("Someone has acknowledged the alarm. That does not mean that the danger is over.", "警报已有人确认，但这不代表危险已经解除。")
	case devices.AlertTrip:
		return s.Say("The safety cut-off is reset. Nothing was started.", "安全保护已复位，没有启动任何设备。")
	case devices.AlertEStop:
		return s.Say("The emergency stop is lifted. Nothing was started.", "紧急停止已解除，没有启动任何设备。")
	case devices.AlertApproval:
		return s.Say("The request for {1} no longer waits.", "关于{1}的请求已经不用再批准了。", name)
	case devices.AlertSilent:
		return s.Say("The alert about the silence of {1} is over.", "{1}没有回应的警报已解除。", name)
	case devices.AlertStorage:
		return s.Say("My records are in order again.", "记录已恢复正常。")
	case devices.AlertRival:
		return s.Say("The second gateway has gone.", "另一个网关已经不在了。")
	}
	// A person may have lifted it, so this claims nothing of the device.
	return s.Say("The alert about {1} is over.", "关于{1}的警报已解除。", name)
}
