package mqttconn

import (
	"net"
	"net/url"
	"testing"

	paho "github.com/eclipse/paho.mqtt.golang"
)

// doorbell counts a caller, and hangs up.
func doorbell(t *testing.T) (address string, rings chan struct{}) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	rings = make(chan struct{}, 8)
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			rings <- struct{}{}
			_ = conn.Close()
		}
	}()
	return listener.Addr().String(), rings
}

// The proxy package reads the environment once, so this is the only test that may set it.
var proxied bool

func TestOnlyABrokerElsewhereIsReachedThroughTheProxy(t *testing.T) {
	if proxied {
		t.Skip("the environment has been read already")
	}
	proxied = true
	proxy, atProxy := doorbell(t)
	local, atLocal := doorbell(t)
	t.Setenv("ALL_PROXY", "socks5://"+proxy)
	t.Setenv("NO_PROXY", "other.invalid")
	for _, c := range []struct {
		scheme, host string
		rings        chan struct{}
	}{
		{"tcp", "broker.invalid:1883", atProxy},
		{"mqtts", "broker.invalid:8883", atProxy},
		{"mqtts", local, atLocal},
	} {
		_, err := openSocket(&url.URL{Scheme: c.scheme, Host: c.host}, *paho.NewClientOptions())
		if len(c.rings) != 1 {
			t.Fatalf("%s://%s went the wrong way: %v", c.scheme, c.host, err)
		}
		<-c.rings
	}
}
