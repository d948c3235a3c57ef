package mqttconn

import (
	"maps"
	"sync"
)

// maxIgnoredTopics bounds the topics that are counted one by one.
const maxIgnoredTopics = 50

// ignored counts the messages that drivers could not make sense of.
type ignored struct {
	mu      sync.Mutex
	total   int64
	byTopic map[string]int64
}

func (i *ignored) add(topic string) (total int64) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.byTopic == nil {
		i.byTopic = map[string]int64{}
	}
	if i.byTopic[topic] > 0 || len(i.byTopic) < maxIgnoredTopics {
		i.byTopic[topic]++
	}
	i.total++
	return i.total
}

// Ignored implements drivers.Bus.
func (c *Conn) Ignored(topic string) {
	// Ever more rarely, so that a babbling device cannot fill the log.
	if count := c.ignored.add(topic); count&(count-1) == 0 {
		c.opts.Log.Warn("a message made no sense and was ignored", "topic", topic, "so_far", count)
	}
}

// IgnoredCount is the number of messages that drivers could not make sense of.
func (c *Conn) IgnoredCount() int64 {
	c.ignored.mu.Lock()
	defer c.ignored.mu.Unlock()
	return c.ignored.total
}

// IgnoredByTopic is IgnoredCount for each of the first topics that had any.
func (c *Conn) IgnoredByTopic() map[string]int64 {
	c.ignored.mu.Lock()
	defer c.ignored.mu.Unlock()
	return maps.Clone(c.ignored.byTopic)
}
