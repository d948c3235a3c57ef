package homekit

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"time"

	"readback/devices"
	"readback/internal/transport/hapconn"
)

// pairTimeout is long, as a small chip can take most of a minute over the arithmetic.
const pairTimeout = 90 * time.Second

var errSimulated = devices.Errorf(devices.ErrInvalid, "a simulated house does not reach real accessories")

// Found is an accessory that announces itself. Anyone on the network can claim any of this.
type Found struct {
	ID        string   `json:"id"`
	Name      string   `json:"name"`
	Model     string   `json:"model"`
	Addresses []string `json:"addresses"`
	// Paired is true if it belongs to any controller, and Ours if this one has keys for it.
	Paired bool `json:"paired"`
	Ours   bool `json:"ours"`
}

// Discover searches the local networks for a few seconds.
func (c *Controller) Discover(ctx context.Context) ([]Found, error) {
	if c.injected != nil {
		return nil, errSimulated
	}
	all, err := c.browse(ctx)
	list := []Found{}
	for _, f := range all {
		if id, err := canonicalID(f.ID); err == nil {
			_, unknown := c.load(id)
			list = append(list, Found{id, f.Name, f.Model, f.Addresses, f.Paired, f.Paired && unknown == nil})
		}
	}
	return list, err
}

// Pair pairs with the accessory that has this id, or that is at this host and port, and returns
// the devices that it offers. For one that is ours already it only returns them, and needs no code.
func (c *Controller) Pair(ctx context.Context, idOrAddress, code string) ([]Offer, error) {
	if c.injected != nil {
		return nil, errSimulated
	}
	ctx, cancel := context.WithTimeout(ctx, pairTimeout)
	defer cancel()
	id, idErr := canonicalID(idOrAddress)
	if _, _, err := net.SplitHostPort(idOrAddress); idErr != nil && err != nil {
		return nil, devices.Errorf(devices.ErrInvalid, "%.60q is neither an id from gateway homekit discover nor an address like 192.168.1.20:51826", idOrAddress)
	}
	if idErr == nil {
		if offers, err := c.offers(ctx, id); err == nil || (code == "" && !errors.Is(err, devices.ErrNotFound)) {
			return offers, err
		}
	}
	pin, err := hapconn.ParsePIN(code)
	if err != nil {
		return nil, devices.Errorf(devices.ErrInvalid, "%v", err)
	}
	addresses := []string{idOrAddress}
	if idErr == nil {
		if addresses, err = c.addressesOf(ctx, id); err != nil {
			return nil, err
		}
	}
	if id, err = c.pairAt(ctx, addresses, pin); err != nil {
		return nil, err
	}
	offers, err := c.offers(ctx, id)
	if err != nil {
		return nil, fmt.Errorf("it is paired, but did not list its devices; to ask again, run: gateway homekit pair %s: %w", id, err)
	}
	return offers, nil
}

// pairAt stores the keys under the id that the accessory has signed, and returns that.
func (c *Controller) pairAt(ctx context.Context, addresses []string, pin hapconn.PIN) (string, error) {
	// An accessory whose keys are lost needs a factory reset, so the disk is tried first.
	probe := filepath.Join(c.dir, ".probe-"+rand.Text())
	if err := hapconn.Save(probe, pairing{}); err != nil {
		return "", fmt.Errorf("the keys could not be stored, so nothing was paired: %w", err)
	}
	_ = os.Remove(probe) // it holds nothing
	raw, address, err := c.dialAny(ctx, addresses)
	if err != nil {
		return "", err
	}
	self := hapconn.NewIdentity(newUUID())
	peer, err := hapconn.NewConn(raw).Pair(ctx, self, pin)
	_ = raw.Close() // a session needs a connection of its own
	if err != nil {
		return "", fmt.Errorf("pairing with %s: %w", address, err)
	}
	p := pairing{Keys{peer.ID, peer.Key, self.ID, self.Key}, address}
	id, err := canonicalID(peer.ID)
	if err == nil {
		err = c.fileNew(id, p)
	}
	if err != nil {
		client, undoErr := c.connectAt(ctx, p, nil)
		if undoErr == nil {
			undoErr = leave(ctx, client, p)
		}
		return "", errors.Join(fmt.Errorf("the pairing cannot be kept: %w", err), undoErr)
	}
	return id, nil
}

func (c *Controller) dialAny(ctx context.Context, addresses []string) (raw net.Conn, address string, err error) {
	err = errors.New("the accessory announces no address")
	for _, address = range addresses {
		if raw, err = c.dial(ctx, address); err == nil {
			break
		}
	}
	return raw, address, err
}

// fileNew keeps an accessory from taking over the devices of another by claiming its id.
func (c *Controller) fileNew(id string, p pairing) error {
	if known, err := c.load(id); err == nil && !known.AccessoryKey.Equal(p.AccessoryKey) {
		return fmt.Errorf("another accessory is paired as %s; if this is that one after a reset, first run: gateway homekit unpair %[1]s --forget", id)
	}
	return c.file(id, &p)
}

// file stores an accessory's keys, or deletes them if p is nil.
func (c *Controller) file(id string, p *pairing) error {
	c.filing.Lock()
	defer c.filing.Unlock()
	c.mu.Lock()
	delete(c.moved, id)
	c.mu.Unlock()
	if p != nil {
		return hapconn.Save(c.path(id), p)
	}
	err := os.Remove(c.path(id))
	if errors.Is(err, fs.ErrNotExist) {
		return devices.Errorf(devices.ErrNotFound, "%s is not paired", id)
	}
	return err
}

func (c *Controller) offers(ctx context.Context, id string) ([]Offer, error) {
	client, err := c.find(ctx, id, nil)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	accessories, err := client.Accessories(ctx)
	return offersOf(id, accessories), err
}

// Unpair frees an accessory for another controller and deletes its keys. If it does not answer,
// the keys stay, unless forget is true.
func (c *Controller) Unpair(ctx context.Context, accessory string, forget bool) error {
	if c.injected != nil {
		return errSimulated
	}
	id, err := canonicalID(accessory)
	if err != nil {
		return devices.Errorf(devices.ErrInvalid, "%v", err)
	}
	ctx, cancel := context.WithTimeout(ctx, pairTimeout)
	defer cancel()
	p, err := c.load(id)
	if err == nil {
		var client *hapconn.Client
		if client, err = c.find(ctx, id, nil); err == nil {
			err = leave(ctx, client, p)
		}
	}
	if err != nil && !forget && !errors.Is(err, devices.ErrNotFound) {
		return fmt.Errorf("%s was not unpaired, and its keys are kept; --forget deletes them anyway: %w", id, err)
	}
	return c.file(id, nil)
}

func leave(ctx context.Context, client *hapconn.Client, p pairing) error {
	defer client.Close()
	_, err := client.Pairings(ctx, hapconn.MethodRemovePairing, hapconn.Item{Tag: hapconn.TagIdentifier, Value: []byte(p.ControllerID)})
	return err
}

// newUUID has the form that accessories expect of a controller's name.
func newUUID() string {
	var b [16]byte
	_, _ = rand.Read(b[:]) // the system's source cannot fail
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("%X-%X-%X-%X-%X", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}
