package hapbridge

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/brutella/hap/accessory"
	"github.com/brutella/hap/characteristic"
	"github.com/brutella/hap/service"

	"readback/devices"
	"readback/internal/transport/hapconn"
)

const (
	manufacturer = "Readback"
	// maxText is the longest string that Apple Home takes.
	maxText = 64
)

// tile is one accessory. What changes in it is guarded by the bridge's lock.
type tile struct {
	*accessory.A
	device devices.Device
	points []*point
	// press is a button's one point.
	press *point
	// showsProgress is true if the service keeps what is wanted apart from what is so.
	showsProgress bool
	// seconds is how long a tap opens a valve. Zero leaves it to max_on.
	seconds float64
	status  devices.Status
	now     time.Time
	*memory
}

// memory is what a tile keeps through a reload.
type memory struct {
	// shown is the last state with evidence behind it.
	shown devices.State
	// rising is the direction in which a cover last went.
	rising bool
	// asked is the tap under way.
	asked *tap
	// failed lasts from a write that did not hold until the device changes or obeys a tap.
	failed bool
	// hue and saturation are as a person last chose them, which a colour cannot always give back.
	hue, saturation float64
}

// acceptable keeps of a name what Apple Home takes: letters, digits, spaces and a few marks between them.
func acceptable(name string) string {
	isAlphanumeric := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }
	name = strings.Map(func(r rune) rune {
		isAccent := unicode.IsMark(r) && !unicode.In(r, unicode.Variation_Selector, unicode.Me)
		if isAlphanumeric(r) || isAccent || strings.ContainsRune("'’.,-", r) {
			return r
		}
		return ' '
	}, strings.ReplaceAll(name, "&", " and "))
	name = strings.Join(strings.Fields(name), " ")
	name = strings.ToValidUTF8(name[:min(len(name), maxText)], "")
	return strings.Trim(name, " '’.,-")
}

func newTile(id uint64, name, model, serial string) *tile {
	info := accessory.Info{Name: cmp.Or(acceptable(name), acceptable(serial), manufacturer), Manufacturer: manufacturer, Model: model, SerialNumber: serial, Firmware: "1.0"}
	t := &tile{A: accessory.New(info, accessory.TypeOther), memory: &memory{}}
	t.Id = id
	for _, c := range t.Info.Cs {
		t.track(t.Info.S, c)
	}
	t.Info.Id = 1
	return t
}

func (t *tile) addService(typ string) *service.S {
	s := service.New(typ)
	s.Id, s.Primary = typeNumber(typ)<<8, len(t.Ss) == 1
	t.AddS(s)
	return s
}

// track numbers a characteristic by its type and its service's, so that it keeps its id whatever else is added.
func (t *tile) track(s *service.S, c *characteristic.C) *point {
	c.Id = typeNumber(s.Type)<<8 | typeNumber(c.Type)
	p := &point{C: c, tile: t, id: hapconn.ID{Accessory: t.Id, Instance: c.Id}}
	t.points = append(t.points, p)
	return p
}

// typeNumber is below 256 for every type in use here.
func typeNumber(typ string) uint64 {
	n, _ := strconv.ParseUint(typ, 16, 8) // the types are the library's constants
	return n
}

// show adds a characteristic, which tells of the device's state, to the latest service.
func (t *tile) show(c *characteristic.C, read func() float64) *point {
	s := t.Ss[len(t.Ss)-1]
	s.AddC(c)
	p := t.track(s, c)
	p.read, p.needsEvidence = read, true
	return p
}

func (t *tile) observe(status devices.Status, now time.Time) {
	t.status, t.now = status, now
	if t.asked != nil && len(status.Wanted) > 0 && t.device.Matches(t.asked.request.Set, status.Wanted) {
		t.asked.begun = true
	}
	if !status.Evidence.Verifies() {
		return
	}
	if from, to := t.number(devices.Position), status.State[devices.Position].Number(); from != to {
		t.rising = to > from
	} else if status.Moving && (to == 0 || to == 100) {
		t.rising = to == 0
	}
	t.shown = status.State
}

func (t *tile) noteOutcome(r devices.Receipt) {
	if r.Outcome == devices.Failed || (r.Outcome == devices.Unknown && !r.Already) {
		t.failed = true
	} else if r.Outcome == devices.Verified && r.By == callerName {
		t.failed = false
	}
}

// responds reports whether there is evidence to show.
func (t *tile) responds() bool {
	stateless := t.device.Kind == devices.Dispenser || t.device.Kind == devices.Button
	return t.status.Available && (stateless || !t.shown[t.device.Properties[0].Name].IsZero())
}

func (t *tile) faulty() bool {
	doubted := len(t.shown) > 0 && !t.status.Evidence.Verifies()
	return t.failed || doubted || t.status.LockedOut || !t.responds()
}

func (t *tile) number(name devices.Property) float64 { return t.shown[name].Number() }

func (t *tile) isRunning() bool { return t.shown[t.device.Kind.Power()].Bool() }

// wanted is the value that a write under way aims at, if there is one.
func (t *tile) wanted(name devices.Property) (float64, bool) {
	value := t.status.Wanted[name]
	if value.IsZero() && t.asked != nil && !t.asked.begun {
		value = t.asked.request.Set[name]
	}
	return value.Number(), !value.IsZero()
}

// target is what is wanted, or else what is so.
func (t *tile) target(name devices.Property) float64 {
	if value, ok := t.wanted(name); ok {
		return value
	}
	return t.number(name)
}

// point is one characteristic, tied to its device.
type point struct {
	*characteristic.C
	id   hapconn.ID
	tile *tile
	// read is nil for a constant, and write for a value that moves nothing.
	read  func() float64
	write func(*tap, float64)
	// needsEvidence makes a read fail while the device does not respond.
	needsEvidence bool
	// needs is a property without which the point has nothing to show.
	needs devices.Property
	// value is what subscribers were last told.
	value devices.Value
}

func (p *point) readable() hapconn.Status {
	switch {
	case !p.IsReadable():
		return hapconn.WriteOnly
	case p.needsEvidence && !p.tile.responds():
		return hapconn.NoResponse
	case p.needs != "" && p.tile.shown[p.needs].IsZero():
		return hapconn.NoResponse
	}
	return hapconn.OK
}

func (p *point) current() devices.Value { return fromModel(p.Val) }

// update reports whether there is news, as there is for every value of a device that has come back.
func (p *point) update() bool {
	if p.read == nil {
		return false
	}
	n := p.read()
	if low, high := fromModel(p.MinVal), fromModel(p.MaxVal); !high.IsZero() {
		n = min(max(n, low.Number()), high.Number())
	}
	switch p.Format {
	case characteristic.FormatBool:
		p.Val = n != 0
	case characteristic.FormatFloat:
		p.Val = n
	default:
		p.Val = int(math.Round(n))
	}
	before := p.value
	if p.value = p.current(); p.readable() != hapconn.OK {
		p.value = devices.Value{}
	}
	return p.value != before
}

// accepts refuses what is out of range, where the library would bend it into range.
func (p *point) accepts(value devices.Value) bool {
	n, low, high := value.Number(), 0.0, 1.0
	if p.MaxVal != nil {
		low, high = fromModel(p.MinVal).Number(), fromModel(p.MaxVal).Number()
	}
	if len(p.ValidVals) > 0 && !slices.Contains(p.ValidVals, int(n)) {
		return false
	}
	typed := value.Type() == devices.TypeNumber || (value.Type() == devices.TypeBool && p.MaxVal == nil)
	return typed && n >= low && n <= high && (p.Format == characteristic.FormatFloat || n == math.Trunc(n))
}

// fromModel gives the library's untyped values a type.
func fromModel(value any) devices.Value {
	switch v := value.(type) {
	case bool:
		return devices.Bool(v)
	case int:
		return devices.Number(float64(v))
	case float64:
		return devices.Number(v)
	case string:
		return devices.Text(v)
	}
	return devices.Value{}
}

func flag(is bool) float64 { return devices.Bool(is).Number() }
