package esphomesim

import (
	"cmp"
	"math"
	"slices"

	"readback/devices"
	"readback/simulators"
)

func (p *part) relay() *entity {
	return &entity{
		list: route{17, 10}, report: route{26, 3}, orders: route{33, 3},
		describe: func(m message) message { return m.flag(6, p.Assumed) },
		state:    func(m message) message { return m.flag(2, p.believed()[p.power()].Bool()) },
		obey:     func(r record) { p.apply(devices.State{p.power(): devices.Bool(r.flag(2))}) },
	}
}

// The colour modes that a simulated lamp may have.
const onOff, dimmed, tuned, rgb = 1, 3, 11, 35

func (p *part) light() *entity {
	modes := []uint64{onOff}
	if p.has(devices.Brightness) {
		modes = []uint64{dimmed}
	}
	if p.has(devices.ColorTemp) {
		modes = []uint64{tuned}
	}
	if p.has(devices.Color) {
		modes = append(slices.DeleteFunc(modes, func(mode uint64) bool { return mode != tuned }), rgb)
	}
	return &entity{
		list: route{15, 16}, report: route{24, 14}, orders: route{32, 28}, obey: p.obeyAsLight,
		describe: func(m message) message {
			for _, mode := range modes {
				m = m.number(12, mode)
			}
			return m.float(9, 153).float(10, 500)
		},
		state: func(m message) message {
			state := p.believed()
			p.mu.Lock()
			defer p.mu.Unlock()
			mode := modes[0]
			if p.coloured {
				mode = rgb
			}
			m = m.flag(2, state[p.power()].Bool()).float(3, state[devices.Brightness].Number()/100).number(11, mode).float(10, 1)
			color, _ := devices.ParseColor(state[devices.Color].String()) // without one it is black
			for i, channel := range color {
				m = m.float(4+uint64(i), float64(channel)/255)
			}
			return m.float(8, 1e6/cmp.Or(state[devices.ColorTemp].Number(), 4000))
		},
	}
}

func (p *part) obeyAsLight(r record) {
	set := devices.State{}
	if r.flag(2) {
		set[p.power()] = devices.Bool(r.flag(3))
	}
	if r.flag(4) {
		set[devices.Brightness] = toPercent(r.float(5))
	}
	if r.flag(6) {
		channel := func(field uint64) uint8 { return uint8(math.Round(255 * r.float(field))) }
		set[devices.Color] = devices.Text(devices.RGB{channel(7), channel(8), channel(9)}.String())
	}
	if r.flag(12) {
		set[devices.ColorTemp] = devices.Number(math.Round(1e6 / min(max(r.float(13), 153), 500)))
	}
	if r.flag(22) {
		p.mu.Lock()
		p.coloured = r[23] == rgb
		p.mu.Unlock()
	}
	p.apply(set)
}

func (p *part) fan() *entity {
	count := float64(cmp.Or(p.Speeds, 100))
	return &entity{
		list: route{14, 13}, report: route{23, 8}, orders: route{31, 14},
		describe: func(m message) message {
			return m.flag(6, p.has(devices.Speed)).flag(7, p.has(devices.Direction)).number(8, uint64(count))
		},
		state: func(m message) message {
			state := p.believed()
			m = m.flag(2, state[p.power()].Bool()).flag(5, state[devices.Direction] == devices.Text(devices.Reverse))
			return m.number(6, uint64(math.Round(state[devices.Speed].Number()*count/100)))
		},
		obey: func(r record) {
			set := devices.State{}
			if r.flag(2) {
				set[p.power()] = devices.Bool(r.flag(3))
			}
			if r.flag(8) {
				set[devices.Direction] = devices.Text([]string{devices.Forward, devices.Reverse}[r[9]%2])
			}
			if r.flag(10) {
				set[devices.Speed] = toPercent(min(max(float64(r[11]), 1), count) / count)
			}
			p.apply(set)
		},
	}
}

func (p *part) valve() *entity {
	return &entity{
		list: route{109, 12}, report: route{110, 4}, orders: route{111, 5},
		describe: func(m message) message { return m.flag(9, p.Assumed).flag(10, p.has(devices.Position)) },
		state: func(m message) message {
			state := p.believed()
			if p.has(devices.Position) {
				return m.float(2, state[devices.Position].Number()/100)
			}
			return m.float(2, state[p.power()].Number())
		},
		obey: func(r record) {
			if r.flag(2) {
				p.apply(devices.State{p.power(): devices.Bool(r.float(3) > 0), devices.Position: toPercent(r.float(3))})
			}
		},
	}
}

func (p *part) cover() *entity {
	return &entity{
		list: route{13, 13}, report: route{22, 6}, orders: route{30, 9},
		describe: func(m message) message {
			return m.flag(5, p.Assumed).flag(6, true).flag(7, p.has(devices.Tilt)).text(8, p.body.Device.Class).flag(12, true)
		},
		state: func(m message) message {
			const opening, closing = 1, 2
			state := p.believed()
			m = m.float(3, state[devices.Position].Number()/100).float(4, state[devices.Tilt].Number()/100)
			switch to, moving := p.body.Heading(); {
			case moving && to > state[devices.Position].Number():
				return m.number(5, opening)
			case moving:
				return m.number(5, closing)
			}
			return m
		},
		obey: func(r record) {
			if r.flag(8) {
				p.body.Halt()
				return
			}
			set := devices.State{}
			for flag, name := range map[uint64]devices.Property{4: devices.Position, 6: devices.Tilt} {
				if r.flag(flag) {
					set[name] = toPercent(r.float(flag + 1))
				}
			}
			p.apply(set)
		},
	}
}

func (p *part) lock() *entity {
	const locked, unlocked, jammed = 1, 2, 3
	return &entity{
		list: route{58, 12}, report: route{59, 3}, orders: route{60, 5},
		describe: func(m message) message { return m.flag(8, p.Assumed) },
		state: func(m message) message {
			switch is := p.believed()[devices.Locked]; {
			case p.body.Has(simulators.Jammed) && is != p.body.Truth()[devices.Locked]:
				return m.number(2, jammed)
			case is.Bool():
				return m.number(2, locked)
			}
			return m.number(2, unlocked)
		},
		obey: func(r record) { p.apply(devices.State{devices.Locked: devices.Bool(r[2] == 1)}) },
	}
}

func (p *part) climate() *entity {
	modes := []string{devices.HVACOff, devices.HVACAuto, devices.HVACCool, devices.HVACHeat}
	return &entity{
		list: route{46, 26}, report: route{47, 16}, orders: route{48, 24},
		describe: func(m message) message { return m.text(7, "\x00\x01\x02\x03").number(27, 1) },
		state: func(m message) message {
			state := p.believed()
			m = m.number(2, uint64(max(slices.Index(modes, state[devices.HVACMode].String()), 0)))
			return m.float(3, state[devices.Temperature].Number()).float(4, state[devices.Target].Number())
		},
		obey: func(r record) {
			set := devices.State{}
			if r.flag(2) && r[3] < uint64(len(modes)) {
				set[devices.HVACMode] = devices.Text(modes[r[3]])
			}
			if r.flag(4) {
				set[devices.Target] = devices.Number(math.Round(r.float(5)*100) / 100)
			}
			p.apply(set)
		},
	}
}
