package discover

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"readback/internal/catalog"
	"readback/internal/transport/espconn"
	"readback/internal/transport/matterconn"
	"readback/internal/transport/redial"
)

const (
	// askNodeFor bounds the talk with one node or server, and nodesAtOnce says how many are asked at a time.
	askNodeFor  = 8 * time.Second
	nodesAtOnce = 32
)

// Direct says which ESPHome nodes and which Matter server to ask, besides those of the known devices.
type Direct struct {
	Nodes []Node
	// Keys are the config's.
	Keys   catalog.Keys
	Matter string
	// Dial is nil for the real network.
	Dial redial.Dialer
}

// Node is an ESPHome node to ask.
type Node struct {
	Host string
	// Key may be empty. Variable names the environment variable that it came from, which its entries then read.
	Key, Variable string
}

// answer is what became of asking a node.
type answer struct {
	asked Node
	espconn.Node
	// keyName is empty if it takes no key.
	keyName string
	err     error
}

// askDirectly asks all at once, so that a dead one delays no other.
func (s *scan) askDirectly(ctx context.Context, opts Options) {
	dial := opts.Dial
	if dial == nil {
		dial = redial.TCP
	}
	nodes := nodesToAsk(opts)
	s.nodes = make([]answer, len(nodes))
	slots := make(chan struct{}, nodesAtOnce)
	var all sync.WaitGroup
	for i, node := range nodes {
		all.Go(func() {
			slots <- struct{}{}
			defer func() { <-slots }()
			s.nodes[i] = askNode(ctx, dial, node)
		})
	}
	if opts.Matter != "" {
		ctx, cancel := context.WithTimeout(ctx, askNodeFor)
		defer cancel()
		if conn, err := matterconn.Dial(ctx, dial, opts.Matter); err != nil {
			s.matterErr = err
		} else {
			s.matterNodes = conn.Nodes()
			conn.Close()
		}
	}
	all.Wait()
}

// nodesToAsk has each address once, as the config spells it if it has it.
func nodesToAsk(opts Options) (nodes []Node) {
	var all []Node
	for _, u := range opts.Known {
		if c, ok := catalog.ESPHome(u.Wiring); ok {
			all = append(all, Node{Host: c.Host, Key: opts.Keys[c.Key]})
		}
	}
	seen := map[string]bool{}
	for _, node := range append(all, opts.Nodes...) {
		if address, err := espconn.Address(node.Host); err != nil || !seen[address] {
			seen[address], nodes = true, append(nodes, node)
		}
	}
	return nodes
}

// askNode tries without the key too, since one key may have been given for several nodes.
func askNode(ctx context.Context, dial redial.Dialer, node Node) answer {
	ctx, cancel := context.WithTimeout(ctx, askNodeFor)
	defer cancel()
	a := answer{asked: node}
	address, err := espconn.Address(node.Host)
	var key []byte
	if err == nil && node.Key != "" {
		key, err = espconn.ParseKey(node.Key)
	}
	if a.err = err; err != nil {
		return a
	}
	conn, err := espconn.Dial(ctx, dial, address, key)
	if errors.Is(err, espconn.ErrNoKey) {
		key = nil
		conn, err = espconn.Dial(ctx, dial, address, nil)
	}
	if a.err = err; err != nil {
		return a
	}
	defer conn.Close()
	if a.Node = conn.Node; key != nil {
		a.keyName = catalog.KeyName(key)
	}
	return a
}

// bareHex is how a MAC or a serial number compares, however it is punctuated.
func bareHex(text string) string {
	return strings.NewReplacer(":", "", "-", "").Replace(strings.ToLower(text))
}
