package homekit

import (
	"context"
	"crypto/ed25519"
	"errors"
	"io/fs"
	"net"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"readback/devices"
	"readback/internal/transport/hapconn"
)

const (
	dialTimeout = 3 * time.Second
	// exchangeTimeout bounds a handshake or a request, as Apple's controllers do.
	exchangeTimeout = 10 * time.Second
)

// Keys are the result of a pairing.
type Keys struct {
	AccessoryID   string             `json:"accessory_id"`
	AccessoryKey  ed25519.PublicKey  `json:"accessory_key"`
	ControllerID  string             `json:"controller_id"`
	ControllerKey ed25519.PrivateKey `json:"controller_key"`
}

func (k Keys) self() hapconn.Identity {
	return hapconn.Identity{ID: k.ControllerID, Key: k.ControllerKey}
}
func (k Keys) peer() hapconn.Peer { return hapconn.Peer{ID: k.AccessoryID, Key: k.AccessoryKey} }

// pairing is the file of one accessory.
type pairing struct {
	Keys
	// Address is where it last answered.
	Address string `json:"address"`
}

// Controller holds the pairings and the connections that the drivers of one gateway share.
type Controller struct {
	dir      string
	dial     func(ctx context.Context, address string) (net.Conn, error)
	browse   func(ctx context.Context) ([]hapconn.Found, error)
	injected func(id string) (net.Conn, Keys, error)

	// filing keeps a new address from bringing back the file of an accessory that was just unpaired.
	filing sync.Mutex
	mu     sync.Mutex
	links  map[string]*link
	// moved has addresses that could not be stored.
	moved map[string]string
}

// NewController keeps its keys in a directory. It does no I/O.
func NewController(dir string) *Controller {
	return &Controller{dir: dir, dial: dialTCP, browse: hapconn.Browse, links: map[string]*link{}, moved: map[string]string{}}
}

func dialTCP(ctx context.Context, address string) (net.Conn, error) {
	// Keepalives find out within half a minute that an accessory has gone without a word.
	keepAlive := net.KeepAliveConfig{Enable: true, Idle: 15 * time.Second, Interval: 5 * time.Second, Count: 3}
	dialer := net.Dialer{Timeout: dialTimeout, KeepAliveConfig: keepAlive}
	conn, err := dialer.DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	// Otherwise the kernel would go on sending a closed session's write, and it could land minutes late.
	if err := conn.(*net.TCPConn).SetLinger(0); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return conn, nil
}

// NewSimulatedController reaches accessories only through dial, and neither the network nor a file.
// It serves drivers, and cannot pair.
func NewSimulatedController(dial func(id string) (net.Conn, Keys, error)) *Controller {
	return &Controller{injected: dial, links: map[string]*link{}}
}

// path takes a canonical id.
func (c *Controller) path(id string) string {
	return filepath.Join(c.dir, strings.ReplaceAll(id, ":", "")+".json")
}

func (c *Controller) load(id string) (pairing, error) {
	p, err := hapconn.Load[pairing](c.path(id))
	if errors.Is(err, fs.ErrNotExist) {
		return p, devices.Errorf(devices.ErrNotFound, "%s is not paired; run: gateway homekit pair %s", id, id)
	} else if err == nil && (!p.self().Valid() || !p.peer().Valid()) {
		return p, hapconn.Damaged(c.path(id))
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if address, moved := c.moved[id]; moved {
		p.Address = address
	}
	return p, err
}

// connect begins a session at the address where the accessory last answered.
func (c *Controller) connect(ctx context.Context, id string, notify func([]hapconn.Value)) (*hapconn.Client, error) {
	if c.injected != nil {
		raw, keys, err := c.injected(id)
		if err != nil {
			return nil, err
		}
		return secure(ctx, raw, keys, notify)
	}
	p, err := c.load(id)
	if err != nil {
		return nil, err
	}
	return c.connectAt(ctx, p, notify)
}

func (c *Controller) connectAt(ctx context.Context, p pairing, notify func([]hapconn.Value)) (*hapconn.Client, error) {
	raw, err := c.dial(ctx, p.Address)
	if err != nil {
		return nil, err
	}
	return secure(ctx, raw, p.Keys, notify)
}

func secure(ctx context.Context, raw net.Conn, keys Keys, notify func([]hapconn.Value)) (*hapconn.Client, error) {
	ctx, cancel := context.WithTimeout(ctx, exchangeTimeout)
	defer cancel()
	return hapconn.Connect(ctx, raw, keys.self(), keys.peer(), notify)
}

// find is connect, and searches the network if that fails. A new address counts only
// once the accessory has proved itself there.
func (c *Controller) find(ctx context.Context, id string, notify func([]hapconn.Value)) (*hapconn.Client, error) {
	client, err := c.connect(ctx, id, notify)
	if err == nil || c.injected != nil {
		return client, err
	}
	p, loadErr := c.load(id)
	if loadErr != nil {
		return nil, loadErr
	}
	addresses, _ := c.addressesOf(ctx, id) // the first error says more
	for _, p.Address = range addresses {
		if client, err := c.connectAt(ctx, p, notify); err == nil {
			c.noteAddress(id, p.Address)
			return client, nil
		}
	}
	return nil, err
}

func (c *Controller) addressesOf(ctx context.Context, id string) ([]string, error) {
	found, err := c.browse(ctx)
	for _, accessory := range found {
		if accessory.ID == id {
			return accessory.Addresses, nil
		}
	}
	if err == nil {
		err = devices.Errorf(devices.ErrNotFound, "%s does not announce itself on this network; see gateway homekit discover, or give its address", id)
	}
	return nil, err
}

func (c *Controller) noteAddress(id, address string) {
	c.filing.Lock()
	defer c.filing.Unlock()
	p, err := hapconn.Load[pairing](c.path(id))
	if err == nil && p.Address != address {
		p.Address = address
		err = hapconn.Save(c.path(id), p)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if delete(c.moved, id); err != nil && !errors.Is(err, fs.ErrNotExist) {
		c.moved[id] = address
	}
}
