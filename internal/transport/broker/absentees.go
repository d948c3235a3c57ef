package broker

import (
	"slices"
	"sync"

	mochi "github.com/mochi-mqtt/server/v2"
	"github.com/mochi-mqtt/server/v2/packets"
)

// What the broker keeps for clients that have left with a persistent session, all together.
const (
	maxAbsentees = 256
	maxBacklog   = 16 << 20
	// packetOverhead is about what the library needs to keep a message, beside its topic and payload.
	packetOverhead = 1 << 10
)

// absentees bounds those sessions. The one that has been away longest is dropped first.
type absentees struct {
	mochi.HookBase
	server *mochi.Server

	mu sync.Mutex
	// away is in the order of leaving, and backlog has the bytes that wait for each.
	away    []*mochi.Client
	backlog map[*mochi.Client]int
	total   int
}

func (*absentees) ID() string { return "absentees" }

func (*absentees) Provides(event byte) bool {
	return slices.Contains([]byte{mochi.OnDisconnect, mochi.OnSessionEstablished, mochi.OnClientExpired, mochi.OnQosPublish}, event)
}

func sizeOf(pk packets.Packet) int { return len(pk.TopicName) + len(pk.Payload) + packetOverhead }

func (a *absentees) OnDisconnect(client *mochi.Client, _ error, expires bool) {
	if expires || client.IsTakenOver() {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.backlog == nil {
		a.backlog = map[*mochi.Client]int{}
	}
	size := 0
	for _, pk := range client.State.Inflight.GetAll(false) {
		size += sizeOf(pk)
	}
	a.away, a.backlog[client], a.total = append(a.away, client), size, a.total+size
	a.trim()
}

func (a *absentees) OnQosPublish(client *mochi.Client, pk packets.Packet, _ int64, _ int) {
	if !client.Closed() {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if _, isAway := a.backlog[client]; isAway {
		a.backlog[client] += sizeOf(pk)
		a.total += sizeOf(pk)
		a.trim()
	}
}

func (a *absentees) OnSessionEstablished(client *mochi.Client, _ packets.Packet) {
	a.OnClientExpired(client)
}

func (a *absentees) OnClientExpired(client *mochi.Client) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if i := slices.IndexFunc(a.away, func(other *mochi.Client) bool { return other.ID == client.ID }); i >= 0 {
		a.forget(i)
	}
}

func (a *absentees) forget(i int) {
	a.total -= a.backlog[a.away[i]]
	delete(a.backlog, a.away[i])
	a.away = slices.Delete(a.away, i, i+1)
}

func (a *absentees) trim() {
	for len(a.away) > maxAbsentees || a.total > maxBacklog {
		oldest := a.away[0]
		a.forget(0)
		if present, _ := a.server.Clients.Get(oldest.ID); present == oldest {
			a.server.Clients.Delete(oldest.ID)
			a.server.UnsubscribeClient(oldest)
			oldest.ClearInflights()
		}
	}
}
