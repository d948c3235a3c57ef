package broker_test

import (
	"bytes"
	"net"
	"strings"
	"testing"
	"time"

	"readback/internal/daemon/daemontest"
	"readback/internal/transport/broker"
	"readback/internal/transport/mqttconn"
)

func start(t *testing.T, opts broker.Options) *broker.Broker {
	opts.Listen, opts.Prefix = "127.0.0.1:0", "readback"
	b, err := broker.Start(opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = b.Close() })
	return b
}

func TestListeningWiderNeedsCredentials(t *testing.T) {
	if _, err := broker.Start(broker.Options{Listen: ":0"}); err == nil || !strings.Contains(err.Error(), "password") {
		t.Errorf("got %v", err)
	}
}

func TestWhoMayConnect(t *testing.T) {
	b := start(t, broker.Options{Username: "home", Password: "secret"})
	gateway, _ := b.Credentials()
	for opts, allowed := range map[*mqttconn.Options]bool{
		{Username: "home", Password: "secret"}:  true,
		{Username: "home", Password: "wrong"}:   false,
		{}:                                      false,
		{Username: gateway, Password: "secret"}: false,
		{Username: "home", Password: "secret", WillTopic: "readback/status"}: false,
	} {
		opts.URL = b.URL()
		conn := mqttconn.Dial(*opts)
		if err := conn.AwaitFirstTry(time.Minute); (err == nil) != allowed {
			t.Errorf("%+v: %v", opts, err)
		}
		conn.Close()
	}
}

func TestOnlyTheGatewayPublishesItsEvents(t *testing.T) {
	s := daemontest.Subscribe(t, mqttconn.Options{URL: start(t, broker.Options{}).URL()}, "readback/#")
	for _, topic := range []string{"events/lamp", "devices/lamp/state", "status", "devices/lamp/set"} {
		s.Say("readback/"+topic, "x")
	}
	if m := s.Next("#"); m.Topic != "readback/devices/lamp/set" {
		t.Errorf("%s was let through", m.Topic)
	}
}

func TestAStuckSubscriberStallsNobody(t *testing.T) {
	b := start(t, broker.Options{})
	address := strings.TrimPrefix(b.URL(), "tcp://")
	// One socket never says hello. The other connects with no keep-alive, subscribes to # at QoS 1 and never reads on.
	for _, hello := range []string{"", "\x10\x0d\x00\x04MQTT\x04\x02\x00\x00\x00\x01s" + "\x82\x06\x00\x01\x00\x01#\x01"} {
		conn, err := net.Dial("tcp", address)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = conn.Close() })
		if _, err := conn.Write([]byte(hello)); err != nil {
			t.Fatal(err)
		}
	}
	s := daemontest.Subscribe(t, mqttconn.Options{URL: b.URL()}, "done")
	for range 400 {
		if err := s.PublishAcked(t.Context(), "flood", bytes.Repeat([]byte("x"), 64<<10), false)(); err != nil {
			t.Fatal(err)
		}
	}
	s.Say("done", "yes")
	s.Await("done", "yes")
}
