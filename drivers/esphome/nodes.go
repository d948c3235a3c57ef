package esphome

import (
	"context"
	"fmt"
	"net"
	"sync"

	"readback/devices"
	"readback/internal/transport/espconn"
	"readback/internal/transport/redial"
)

// Nodes holds the connections that drivers share, since a node takes only a few.
type Nodes struct {
	// Dial opens a stream to a host and port.
	Dial func(ctx context.Context, address string) (net.Conn, error)
	// Key returns the 32 bytes that a Config.Key stands for.
	Key func(name string) ([]byte, error)
	// Actuator, if set, gives the name under which an entry's guards are kept.
	Actuator func(Config, devices.Device) string

	pool redial.Pool[*espconn.Conn]

	mu     sync.Mutex
	claims map[*driver]claim
}

// claim is an entry's word on what it moves, beside what it has turned out to move.
type claim struct{ actuator, entity string }

func (n *Nodes) join(d *driver) (*redial.Member[*espconn.Conn], error) {
	address, err := espconn.Address(d.cfg.Host)
	if err != nil {
		return nil, err
	}
	keyName := d.cfg.Key
	return n.pool.Join(address+" "+keyName, func(ctx context.Context) (_ *espconn.Conn, err error) {
		var key []byte
		if keyName != "" {
			if key, err = n.Key(keyName); err != nil {
				return nil, err
			}
		}
		return espconn.Dial(ctx, n.Dial, address, key)
	}, d.connected), nil
}

func (n *Nodes) claim(d *driver, b *binding) {
	if n.Actuator == nil || d.device.Kind.ReadOnly() {
		return
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.claims == nil {
		n.claims = map[*driver]claim{}
	}
	e := b.entity
	n.claims[d] = claim{n.Actuator(d.cfg, d.device), fmt.Sprintf("%s %s %q %q", b.conn.Remote, e.Domain, e.Device, e.Name)}
}

func (n *Nodes) release(d *driver) {
	n.mu.Lock()
	defer n.mu.Unlock()
	delete(n.claims, d)
}

// checkClaim finds what the config alone cannot show: two entries that move one entity under separate guards,
// or two entities under the same guards. Either would be a way around the limits of a risky one.
func (n *Nodes) checkClaim(d *driver) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	own := n.claims[d]
	for other, theirs := range n.claims {
		sameGuards, sameEntity := own.actuator == theirs.actuator, own.entity == theirs.entity
		switch {
		case sameGuards == sameEntity, !isRisky(d.device) && !isRisky(other.device):
		case sameEntity:
			return fmt.Errorf("%s and %s move the same entity; give them the same host, device and domain, so that they share their limits", d.device.ID, other.device.ID)
		default:
			return fmt.Errorf("%s and %s move different entities of one name; give each its domain, so that each has its own limits", d.device.ID, other.device.ID)
		}
	}
	return nil
}

func isRisky(d devices.Device) bool {
	return d.Risk == devices.Irreversible || d.Undecided || d.Essential
}
