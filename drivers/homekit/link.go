package homekit

import (
	"context"
	"errors"
	"maps"
	"sync"
	"time"

	"github.com/brutella/hap/characteristic"

	"readback/devices"
	"readback/internal/clock"
	"readback/internal/transport/hapconn"
)

const firstRetry, longestRetry = time.Second, 30 * time.Second

// link is what the drivers of one accessory or bridge share.
type link struct {
	id     string
	pool   pool
	cancel context.CancelFunc
	// joined says that a driver has come that has no subscriptions yet.
	joined chan struct{}

	mu sync.Mutex
	// drivers has a nil binding for one that is not subscribed.
	drivers     map[*Driver]*binding
	accessories []hapconn.Accessory
}

func (c *Controller) attach(id string, d *Driver) {
	c.mu.Lock()
	defer c.mu.Unlock()
	l := c.links[id]
	if l == nil {
		l = &link{id: id, joined: make(chan struct{}, 1), drivers: map[*Driver]*binding{}}
		l.pool.ctx, l.cancel = context.WithCancel(context.Background())
		l.pool.connect = func(ctx context.Context) (*hapconn.Client, error) { return c.connect(ctx, id, nil) }
		c.links[id] = l
		go l.watch(l.pool.ctx, c)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.drivers[d] = nil
	d.link.Store(l)
	select {
	case l.joined <- struct{}{}:
	default:
	}
}

func (c *Controller) detach(l *link, d *Driver) {
	c.mu.Lock()
	defer c.mu.Unlock()
	l.mu.Lock()
	defer l.mu.Unlock()
	if delete(l.drivers, d); len(l.drivers) == 0 {
		delete(c.links, l.id)
		l.cancel()
		l.pool.dropIdle()
	}
}

func (l *link) members() map[*Driver]*binding {
	l.mu.Lock()
	defer l.mu.Unlock()
	return maps.Clone(l.drivers)
}

func (l *link) setAccessories(accessories []hapconn.Accessory) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.accessories = accessories
}

// describe returns the accessory's description, which is fetched anew with each session for events.
func (l *link) describe(ctx context.Context) (accessories []hapconn.Accessory, err error) {
	l.mu.Lock()
	accessories = l.accessories
	l.mu.Unlock()
	if accessories != nil {
		return accessories, nil
	}
	accessories, err = ask(ctx, &l.pool, func(ctx context.Context, client *hapconn.Client) ([]hapconn.Accessory, error) {
		return client.Accessories(ctx)
	})
	if err == nil {
		l.setAccessories(accessories)
	}
	return accessories, err
}

// watch keeps a session for events, and follows the accessory to a new address.
func (l *link) watch(ctx context.Context, c *Controller) {
	news, online := devices.Online, false
	for retry := firstRetry; ctx.Err() == nil; retry = min(2*retry, longestRetry) {
		client, err := c.find(ctx, l.id, l.dispatch)
		if err == nil {
			began := time.Now()
			l.listen(ctx, client, news)
			client.Close()
			l.pool.dropIdle()
			// Nothing tells a restart from a lost connection.
			if news, online = devices.Rebooted, true; time.Since(began) > exchangeTimeout {
				retry = firstRetry / 2
				continue
			}
		} else if online {
			online = false
			for d := range l.members() {
				d.tell(devices.Observation{Link: devices.Offline})
			}
		}
		_ = clock.Sleep(ctx, retry)
	}
}

func (l *link) listen(ctx context.Context, client *hapconn.Client, news devices.Link) {
	for all := true; ; all = false {
		if l.subscribe(ctx, client, all, news) != nil {
			return
		}
		select {
		case <-l.joined:
			news = devices.Online
		case <-client.Done():
			return
		case <-ctx.Done():
			return
		}
	}
}

// subscribe serves all drivers, or those that have just joined.
func (l *link) subscribe(ctx context.Context, client *hapconn.Client, all bool, news devices.Link) error {
	drivers := l.members()
	maps.DeleteFunc(drivers, func(_ *Driver, b *binding) bool { return b != nil && !all })
	if len(drivers) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, exchangeTimeout)
	defer cancel()
	accessories, err := client.Accessories(ctx)
	if err != nil {
		return err
	}
	l.setAccessories(accessories)
	var request hapconn.Values
	for d := range drivers {
		b, err := bind(d.cfg, d.device, accessories)
		if err != nil {
			continue // its reads say what is wrong
		}
		l.mu.Lock()
		if _, member := l.drivers[d]; member {
			l.drivers[d] = b
		}
		l.mu.Unlock()
		for _, id := range b.ids(characteristic.PermissionEvents) {
			request.Values = append(request.Values, hapconn.Value{ID: id, Events: devices.Bool(true)})
		}
	}
	if len(request.Values) > 0 {
		// What refuses events is still polled.
		if err := client.Write(ctx, request); err != nil && !errors.As(err, new(hapconn.Status)) {
			return err
		}
	}
	for d := range drivers {
		d.tell(devices.Observation{Link: news})
	}
	return nil
}

func (l *link) dispatch(values []hapconn.Value) {
	for d, b := range l.members() {
		if b != nil {
			d.hear(b, values)
		}
	}
}
