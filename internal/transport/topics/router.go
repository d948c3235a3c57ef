// Package topics routes MQTT messages to subscriptions, and offers a broker in memory.
package topics

import (
	"slices"
	"strings"
	"sync"

	"readback/drivers"
)

// Router finds a topic's handlers in time that does not grow with their number.
// The zero Router is ready.
type Router struct {
	mu   sync.RWMutex
	root node
}

type node struct {
	children map[string]*node
	routes   []*route
}

type route struct{ handle func(drivers.Message) }

// Add routes the filter's messages to handle until remove is called.
func (r *Router) Add(filter string, handle func(drivers.Message)) (remove func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	at := &r.root
	for level := range strings.SplitSeq(filter, "/") {
		if at.children == nil {
			at.children = map[string]*node{}
		}
		if at.children[level] == nil {
			at.children[level] = &node{}
		}
		at = at.children[level]
	}
	added := &route{handle}
	at.routes = append(at.routes, added)
	return func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.root.remove(strings.Split(filter, "/"), added)
	}
}

func (n *node) remove(levels []string, gone *route) {
	if len(levels) == 0 {
		n.routes = slices.DeleteFunc(n.routes, func(r *route) bool { return r == gone })
	} else if child := n.children[levels[0]]; child != nil {
		if child.remove(levels[1:], gone); len(child.routes)+len(child.children) == 0 {
			delete(n.children, levels[0])
		}
	}
}

// Deliver calls every handler whose filter matches.
func (r *Router) Deliver(m drivers.Message) {
	r.mu.RLock()
	routes := r.root.collect(m.Topic, false, make([]*route, 0, 4))
	r.mu.RUnlock()
	for _, route := range routes {
		route.handle(m)
	}
}

func (n *node) collect(rest string, ended bool, found []*route) []*route {
	if all := n.children["#"]; all != nil {
		found = append(found, all.routes...)
	}
	if ended {
		return append(found, n.routes...)
	}
	level, rest, more := strings.Cut(rest, "/")
	for _, name := range [2]string{level, "+"} {
		if child := n.children[name]; child != nil {
			found = child.collect(rest, !more, found)
		}
	}
	return found
}

// Matches reports whether a topic matches a filter.
func Matches(filter, topic string) bool {
	var one Router
	matched := false
	one.Add(filter, func(drivers.Message) { matched = true })
	one.Deliver(drivers.Message{Topic: topic})
	return matched
}
