package words

import (
	"strconv"

	"readback/devices"
)

// Receipt says what became of a write. A receipt from before there were facts gets a plainer sentence.
func (s Speaker) Receipt(r devices.Receipt) string {
	var facts devices.Facts
	if r.Facts != nil {
		facts = *r.Facts
	}
	if facts.Case == devices.CaseRewired && r.Outcome != devices.Superseded {
		caveat := s.Say("This is about {1} as it was wired before the config changed.", "这里说的是改设置之前接的那个{1}。", s.Name(r.Device))
		return s.Join(caveat, s.outcome(r, facts))
	}
	return s.outcome(r, facts)
}

func (s Speaker) outcome(r devices.Receipt, facts devices.Facts) string {
	name, wish := s.Name(r.Device), s.Wish(r.Request())
	switch r.Outcome {
	case devices.Verified:
		return s.Join(s.verified(r))
	case devices.Denied:
		return s.denied(r, facts)
	case devices.Failed:
		return s.failed(r, facts)
	case devices.Unknown:
		return s.unknown(r, facts)
	case devices.Superseded:
		return s.superseded(r, facts)
	case devices.AwaitingApproval:
		return s.Say("I need a person's approval to {1}. Approve it on the dashboard.", "{1}需要有人批准，请在控制面板上批准。", s.wishes(append([]devices.Request{r.Request()}, facts.Covers...)))
	case devices.Planned:
		return s.Say("I would {1}. Nothing was sent.", "计划{1}，还没有执行。", wish)
	}
	return s.Say("There is no word yet from {1}. I am still trying.", "{1}还没有回应，我还在尝试。", name)
}

// wishes is all that one approval stands for. It is never cut short.
func (s Speaker) wishes(requests []devices.Request) string {
	var all []string
	for _, req := range requests {
		all = append(all, s.Wish(req))
	}
	return s.list(all, " and ", "，并")
}

func (s Speaker) verified(r devices.Receipt) string {
	name := s.Name(r.Device)
	switch r.Action {
	case devices.Dispense:
		return s.Say("{1} gave {2}.", "{1}出了{2}。", name, s.count(float64(r.Portions), "portion", "份"))
	case devices.Stop:
		return s.Say("{1} stands still.", "{1}已经停了。", name)
	}
	return s.Say("{1} is {2}.", "{1}现在{2}。", name, s.State(r.Device, r.Set))
}

func (s Speaker) superseded(r devices.Receipt, facts devices.Facts) string {
	wish := s.Wish(r.Request())
	switch {
	case facts.Case == devices.CaseRewired:
		return s.Say("The config changed, so the request to {1} was dropped.", "设置改了，{1}的请求已作废。", wish)
	case facts.Case == devices.CaseStopped:
		return s.Say("A stop cancelled the request to {1}, so nothing was sent.", "{1}的请求因为停止指令而取消，没有执行。", wish)
	case !r.Sent:
		return s.Say("A stop or a newer command came first, so I did not {1}.", "停止指令或更新的指令先到了，所以没有{1}。", wish)
	}
	return s.Join(s.Say("{1} got a newer command before this one was done, so the newer one counts.", "{1}还没做完就收到了新的指令，以新的为准。", s.Name(r.Device)))
}

func (s Speaker) failed(r devices.Receipt, facts devices.Facts) string {
	name, d := s.Name(r.Device), s.device(r.Device)
	look := s.Say("Go and look at it.", "请去看一下。")
	switch {
	case facts.Case == devices.CaseSupply:
		return s.Join(s.Say("{2} did not start, so I closed {1} again. Check {2}.", "{2}没有启动，所以我又关上了{1}。请检查{2}。", name, s.Names(facts.Devices)))
	case facts.Case == devices.CaseWitness && r.Action == devices.Dispense:
		return s.Join(s.Say("{2} does not show the right amount from {1}.", "{2}显示{1}出的量不对。", name, s.Names(facts.Devices)), look)
	case facts.Case == devices.CaseWitness:
		return s.Join(s.Say("{1} says that it is {2}, but {3} shows otherwise. It may be jammed.", "{1}说自己{2}，但{3}显示不是这样，可能卡住了。",
			name, s.State(r.Device, r.Set), s.Names(facts.Devices)), look)
	case r.Action == devices.Dispense:
		return s.Join(s.Say("{1} did not give all that was asked. It may be empty or jammed.", "{1}没有出够，可能空了或者卡住了。", name), look)
	case r.Action == devices.Stop:
		return s.Join(s.Say("{1} has not stopped.", "{1}没有停下来。", name), look)
	}
	return s.Join(s.Say("{1} is still {2}.", "{1}还是{2}。", name, s.State(r.Device, contradiction(d, r))), s.tried(r.Attempts, d))
}

// Observed words a write's last reading, to follow "was". It is empty if that is no evidence.
func (s Speaker) Observed(r devices.Receipt) string {
	if !r.Evidence.Verifies() {
		return ""
	}
	d := s.device(r.Device)
	if running, known := d.Running(r.Observed); known && !running {
		return s.State(r.Device, d.Off()) // without the level that it would come back to
	}
	return s.State(r.Device, r.Observed)
}

// contradiction is the part of what was observed that stands against the write.
func contradiction(d devices.Device, r devices.Receipt) devices.State {
	if running, known := d.Running(r.Observed); known && !running {
		return d.Off()
	}
	target, _ := d.Target(r.Set) // a device that has gone has none
	found := devices.State{}
	for name := range r.Set.With(target) {
		if !r.Observed[name].IsZero() {
			found[name] = r.Observed[name]
		}
	}
	return found
}

func (s Speaker) tried(attempts int, d devices.Device) string {
	check := s.Say("check whether it is stuck.", "请看看它是不是卡住了。")
	switch d.Kind {
	case devices.Light:
		check = s.Say("check its wall switch.", "请检查它的墙上开关。")
	case devices.Switch, devices.Fan, devices.Motor:
		check = s.Say("check its own switch and its power.", "请检查它自己的开关和电源。")
	case devices.Cover:
		check = s.Say("check whether something is in its way.", "请看看是不是有东西挡着。")
	}
	if attempts < 2 {
		return check
	}
	return s.Say("I tried {1} times; {2}", "我试了{1}次，{2}", strconv.Itoa(attempts), check)
}

func (s Speaker) unknown(r devices.Receipt, facts devices.Facts) string {
	name, d := s.Name(r.Device), s.device(r.Device)
	look := s.Say("Go and look at it.", "请去看一下。")
	if d.OneShot() {
		look = s.Say("Look at it before you ask again.", "请先去看一下，再决定要不要重试。")
	}
	switch {
	case r.Already && r.Action == devices.Stop:
		return s.Say("Nothing says that {1} is moving, so I left it alone.", "{1}看起来没有在动，所以我没有动它。", name)
	case r.Already:
		return s.Join(s.Say("{1} last said that it was {2} already, and did not confirm it again.", "{1}上次报告的就是{2}，这次没有再确认。", name, s.State(r.Device, r.Set)))
	case facts.Case == devices.CaseUnfit:
		return s.Join(s.Say("{1} cannot do that, so nothing was sent.", "{1}做不到，所以没有发出指令。", name))
	case !r.Sent:
		return s.Say("I could not reach {1}, so nothing was sent. Check its power and its network, and ask again.", "联系不上{1}，指令没有发出去。请检查它的电源和网络后再试。", name)
	case d.Traits.OneWay:
		return s.Join(s.Say("I sent the command, but {1} cannot say whether it worked.", "指令已经发出，但{1}无法回报结果。", name), look)
	case facts.Case == devices.CaseJammed:
		return s.Join(s.Say("{1} says that it is jammed.", "{1}报告说卡住了。", name), look)
	case facts.Case == devices.CaseLost:
		return s.Join(s.Say("My records have a gap, so I cannot tell what {1} did.", "我的记录不完整，不知道{1}有没有执行。", name), look)
	case facts.Case == devices.CaseInterrupted:
		return s.Join(s.Say("I was interrupted, and cannot tell what {1} did.", "我被打断了，不知道{1}有没有执行。", name), look)
	case facts.Case == devices.CaseSupply:
		return s.Join(s.Say("{2} did not answer, so I closed {1} again. Check {2}.", "{2}没有回应，所以我又关上了{1}。请检查{2}。", name, s.Names(facts.Devices)))
	case facts.Case == devices.CaseWitness:
		return s.Join(s.Say("{1} says that it did it, but {2} has no fresh reading to confirm that.", "{1}说已经执行，但{2}没有新的读数，无法确认。", name, s.Names(facts.Devices)), look)
	case len(r.Observed) > 0:
		return s.Join(s.Say("{1} has not confirmed it in time, so it may or may not have happened.", "{1}没有及时确认，不知道有没有执行。", name), look)
	}
	return s.Join(s.Say("{1} did not answer, so it may or may not have happened.", "{1}没有回应，不知道有没有执行。", name), look)
}
