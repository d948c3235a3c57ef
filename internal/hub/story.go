package hub

import (
	"cmp"
	"slices"
	"strconv"

	"readback/devices"
	"readback/internal/words"
	"readback/reconcile"
	"readback/safety"
)

// WordSteps gives a sentence in the caller's language for each step of a record that the engine has shown it.
// A step's own detail is free text, so these come from the typed rest of the record, and may say less.
func (h *Hub) WordSteps(c devices.Caller, record reconcile.Record) []string {
	n := narrator{record, h.Speaker(c)}
	// The record keeps the id that its device had then.
	for _, status := range h.Engine.Devices(c) {
		if slices.Contains(h.Engine.FormerIDs(status.ID), record.Receipt.Device) {
			n.Receipt.Device = status.ID
		}
	}
	// One that has left the config still has its id, which whoever may read the record knows.
	describe := n.say.Device
	n.say.Device = func(id string) devices.Device {
		d := describe(id)
		if id == n.Receipt.Device {
			d.Name = cmp.Or(d.Name, id)
		}
		return d
	}
	total, seen := map[reconcile.Stage]int{}, map[reconcile.Stage]int{}
	for _, step := range record.Steps {
		total[step.Stage]++
	}
	says := make([]string, len(record.Steps))
	for i, step := range record.Steps {
		seen[step.Stage]++
		says[i] = n.say.Join(n.step(step.Stage, seen[step.Stage], seen[step.Stage] == total[step.Stage]))
	}
	return says
}

// narrator words the steps of one record.
type narrator struct {
	reconcile.Record
	say words.Speaker
}

// step words the nth step of a stage. A receipt keeps only the latest findings, so only the last of a stage tells them.
func (n narrator) step(stage reconcile.Stage, nth int, isLast bool) string {
	r := n.Receipt
	switch stage {
	case reconcile.StageAsked:
		return n.asked()
	case reconcile.StageChecked:
		return n.checked()
	case reconcile.StageApproval:
		if nth > 1 && r.ApprovedBy != "" {
			return n.say.Say("Approved by {1}.", "已由{1}批准。", r.ApprovedBy)
		}
		return n.say.Say("It needs a person's approval.", "需要有人批准。")
	case reconcile.StageWaited:
		return n.say.Say("It had to wait before going on.", "继续之前需要先等待。")
	case reconcile.StageSent:
		return n.say.Say("Attempt {1} to send the command.", "第{1}次尝试发送指令。", strconv.Itoa(nth))
	case reconcile.StageRead:
		if state := n.say.Observed(r); isLast && state != "" {
			return n.say.Say("In its last reading, {1} was {2}.", "最后一次读到的{1}：{2}。", n.say.Name(r.Device), state)
		}
		return n.say.Say("I read {1}.", "读取了{1}的状态。", n.say.Name(r.Device))
	case reconcile.StageWitness:
		return n.witnessed(isLast)
	case reconcile.StageOutcome:
		return n.say.Say("The result at that time: {1}", "当时的结果：{1}", cmp.Or(r.Say, n.say.Receipt(r)))
	}
	return ""
}

func (n narrator) asked() string {
	wish := n.say.Wish(n.Receipt.Request())
	if n.Receipt.By == bySafety {
		return n.say.Say("For safety, the gateway set out to {1}.", "为了安全，网关要{1}。", wish)
	}
	return n.say.Say("Asked by {1} to {2}.", "收到{1}的请求：{2}。", n.Receipt.By, wish)
}

func (n narrator) checked() string {
	switch {
	case n.Move == safety.Stop:
		return n.say.Say("It is a stop, which no limit holds up.", "这是停止指令，不受限额约束。")
	case n.Receipt.By == bySafety:
		return n.say.Say("The gateway found that it is due.", "网关判定现在应当执行。")
	}
	return n.say.Say("Rights, latches and limits allow it.", "权限、安全保护和限额都允许。")
}

func (n narrator) witnessed(isLast bool) string {
	r := n.Receipt
	blamed := isLast && r.Facts != nil && r.Facts.Case == devices.CaseWitness
	switch {
	case blamed && r.Outcome == devices.Failed:
		return n.say.Say("{1} shows otherwise.", "{1}的读数与此不符。", n.say.Names(r.Facts.Devices))
	case blamed:
		return n.say.Say("{1} has not confirmed it.", "{1}没能证实。", n.say.Names(r.Facts.Devices))
	case isLast && r.Outcome == devices.Verified && r.Evidence == devices.Witnessed:
		return n.say.Say("A second sensor confirms it.", "另一个传感器证实了结果。")
	}
	return n.say.Say("I asked a second sensor.", "向另一个传感器核对。")
}
