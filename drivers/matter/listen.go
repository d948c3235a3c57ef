package matter

import (
	"slices"
	"time"

	"readback/devices"
	mc "readback/internal/transport/matterconn"
)

func (d *driver) tell(obs devices.Observation) {
	if !d.closing.Load() {
		obs.Time = time.Now()
		d.report(obs)
	}
}

// listener follows one node on one connection, which calls it in order.
type listener struct {
	*driver
	// bound is nil while the node is not what the config says.
	bound *binding
	link  devices.Link
	// nextEvent is the lowest number that an event which is not a repetition can have.
	nextEvent uint64
}

// connected listens on a new connection, and returns what ends that.
func (d *driver) connected(conn *mc.Conn) (down func()) {
	l := &listener{driver: d}
	cancel := conn.Listen(uint64(d.cfg.Node), l.hear)
	return func() {
		cancel()
		l.lose()
	}
}

// lose also ends what a sensor has said, since its next word may be missed.
func (l *listener) lose() {
	if l.link != devices.Offline {
		l.link = devices.Offline
		l.wake()
		l.tell(devices.Observation{Link: devices.Offline, Garbled: true})
	}
}

// wake ends a dozing device's rest.
func (d *driver) wake() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.answered = time.Time{}
}

func (l *listener) hear(news mc.News) {
	switch b := l.bound; {
	case news.Changed == nil && news.Event == nil:
		l.hearNode(news.Node)
	case b == nil:
	case news.Event != nil:
		l.hearEvent(news.Event)
	case b.isBridged() && *b.reachable == *news.Changed:
		l.hearNode(news.Node)
	case b.battery != nil && *b.battery == *news.Changed && !slices.Contains(b.paths, *b.battery):
		b.node = news.Node
		l.tell(devices.Observation{Battery: b.charge()})
	case slices.Contains(b.paths, *news.Changed):
		b.node = news.Node
		l.hearValue(news.Same)
	}
}

func (l *listener) hearNode(node mc.Node) {
	l.bound, _ = bind(l.cfg, l.device, node) // a read names the cause
	b := l.bound
	if b == nil || !node.Available || (b.isBridged() && b.cached(*b.reachable) == 0) {
		l.lose()
		return
	}
	obs := devices.Observation{Traits: b.traits(), Battery: b.charge()}
	if l.link != devices.Online {
		l.link, obs.Link = devices.Online, devices.Online
	}
	if b.decode != nil {
		obs.Evidence = devices.Assumed
		if cached, err := l.observe(b, node.Attributes); err == nil {
			obs.State = cached.State
		}
	}
	l.wake()
	l.tell(obs)
}

// hearValue takes a sensor's report as evidence, since it may be over before a read. An actuator's may have
// been on its way since before a write, and only makes the gateway ask.
func (l *listener) hearValue(same bool) {
	obs, err := l.observe(l.bound, l.bound.node.Attributes)
	switch {
	case l.device.Kind == devices.Sensor && err == nil:
	case same:
		return
	case err != nil:
		l.wake()
		obs = devices.Observation{Garbled: true}
	default:
		l.wake()
		obs = devices.Observation{State: obs.State, Evidence: devices.Assumed}
	}
	l.tell(obs)
}

// hearEvent drops what a node hands over as it comes back, which was pressed while it was away.
func (l *listener) hearEvent(event *mc.Event) {
	b := l.bound
	isOurs := b.cluster == mc.Switch && event.Cluster == mc.Switch && event.Endpoint == b.number
	if !isOurs || event.Number < l.nextEvent {
		return
	}
	l.nextEvent = event.Number + 1
	if press := pressOf(b.endpoint, event); press != "" && l.link == devices.Online {
		l.tell(devices.Observation{Press: press, Evidence: devices.Reported})
	}
}
