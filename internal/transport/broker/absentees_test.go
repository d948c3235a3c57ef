package broker

import (
	"errors"
	"fmt"
	"log/slog"
	"testing"

	mochi "github.com/mochi-mqtt/server/v2"
	"github.com/mochi-mqtt/server/v2/packets"
)

func TestAbandonedSessionsHaveATotalBound(t *testing.T) {
	server := mochi.New(&mochi.Options{InlineClient: true, Logger: slog.New(slog.DiscardHandler)})
	hook := &absentees{server: server}
	if err := errors.Join(server.AddHook(hook, nil), server.AddHook(&access{}, nil)); err != nil {
		t.Fatal(err)
	}
	for i := range 50 {
		client := server.NewClient(nil, "tcp", fmt.Sprint("gone", i), false)
		server.Clients.Add(client)
		subscription := packets.Subscription{Filter: "#", Qos: 1}
		server.Topics.Subscribe(client.ID, subscription)
		client.State.Subscriptions.Add("#", subscription)
		client.Stop(nil)
		hook.OnDisconnect(client, nil, false)
	}
	for range 1500 {
		if err := server.Publish("events", make([]byte, 1000), false, 1); err != nil {
			t.Fatal(err)
		}
	}
	kept := 0
	for _, client := range server.Clients.GetAll() {
		kept += client.State.Inflight.Len()
	}
	if latest, _ := server.Clients.Get("gone49"); kept*2000 > maxBacklog || latest.State.Inflight.Len() != 1500 {
		t.Errorf("%d messages are kept, %d of them for the last to leave", kept, latest.State.Inflight.Len())
	}
}
