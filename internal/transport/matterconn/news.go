package matterconn

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// maxNodes and maxAttributes bound what events may add to the cache.
const maxNodes, maxAttributes = 10_000, 50_000

// News is something that the server has said of a node. With neither Changed nor Event, the node itself has
// come, gone or been described anew.
type News struct {
	// Node is the cache after the news. It has no attributes if the server has no such node.
	Node Node
	// Changed is an attribute that the device has just told, and Same is true if the cache had that value already.
	Changed *Path
	Same    bool
	Event   *Event
}

// Event is an event of a cluster.
type Event struct {
	Node     uint64  `json:"node_id"`
	Endpoint uint16  `json:"endpoint_id"`
	Cluster  Cluster `json:"cluster_id"`
	ID       uint32  `json:"event_id"`
	// Number rises with each event of a node.
	Number uint64          `json:"event_number"`
	Data   json.RawMessage `json:"data"`
}

// Node returns the cache of one node, which the caller must not change.
func (c *Conn) Node(id uint64) (Node, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	node, known := c.nodes[id]
	return node, known
}

// Nodes lists them by their ids.
func (c *Conn) Nodes() []Node {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.SortedFunc(maps.Values(c.nodes), func(a, b Node) int { return cmp.Compare(a.ID, b.ID) })
}

// Listen passes on news of a node until it is cancelled, beginning with the node itself.
func (c *Conn) Listen(id uint64, hear func(News)) (cancel func()) {
	c.telling.Lock()
	defer c.telling.Unlock()
	if c.listeners[id] == nil {
		c.listeners[id] = map[*func(News)]bool{}
	}
	c.listeners[id][&hear] = true
	node, _ := c.Node(id)
	hear(News{Node: node})
	return func() {
		c.telling.Lock()
		defer c.telling.Unlock()
		delete(c.listeners[id], &hear)
	}
}

func (c *Conn) takeEvent(m message) (err error) {
	c.telling.Lock()
	defer c.telling.Unlock()
	var news News
	switch m.Event {
	case "attribute_updated":
		news, err = c.attributeNews(m.Data)
	case "node_added", "node_updated":
		err = json.Unmarshal(m.Data, &news.Node)
	case "node_removed":
		err = json.Unmarshal(m.Data, &news.Node.ID)
	case "node_event":
		news.Event = &Event{}
		err = json.Unmarshal(m.Data, news.Event)
		news.Node, _ = c.Node(news.Event.Node)
	case "server_shutdown":
		return errors.New("it is shutting down")
	}
	if err != nil {
		return fmt.Errorf("it sent a malformed %s: %w", m.Event, err)
	}
	if news.Node.ID == 0 {
		return nil
	}
	c.keep(news.Node)
	for hear := range c.listeners[news.Node.ID] {
		(*hear)(news)
	}
	return nil
}

func (c *Conn) keep(node Node) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.nodes, node.ID)
	if node.Attributes != nil && len(c.nodes) < maxNodes {
		c.nodes[node.ID] = node
	}
}

// attributeNews returns no node for what is of no use.
func (c *Conn) attributeNews(data json.RawMessage) (News, error) {
	var parts [3]json.RawMessage
	var id uint64
	var text string
	if err := errors.Join(json.Unmarshal(data, &parts), json.Unmarshal(parts[0], &id), json.Unmarshal(parts[1], &text)); err != nil {
		return News{}, err
	}
	path, isPath := parsePath(text)
	node, known := c.Node(id)
	isUseful := isPath && isKept(path, parts[2])
	if !known || !isUseful || len(node.Attributes) >= maxAttributes {
		return News{}, nil
	}
	same := slices.Equal(node.Attributes[path], parts[2])
	if !same {
		node.Attributes = maps.Clone(node.Attributes)
		node.Attributes[path] = parts[2]
	}
	return News{Node: node, Changed: &path, Same: same}, nil
}
