package mqttconn

import (
	"context"
	"net"
	"net/url"
	"sync"
	"testing"

	paho "github.com/eclipse/paho.mqtt.golang"
)

// doorbell counts each caller and hangs up, for as long as the process lives.
func doorbell() (address string, rings chan struct{}) {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		panic(err)
	}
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

// The proxy package reads the environment once, so every run of the test must name the same proxy.
var theProxy = sync.OnceValues(doorbell)

func TestOnlyABrokerElsewhereIsReachedThroughTheProxy(t *testing.T) {
	proxy, atProxy := theProxy()
	local, atLocal := doorbell()
	t.Setenv("ALL_PROXY", "socks5://"+proxy)
	t.Setenv("NO_PROXY", "other.invalid") // in place of the machine's own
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
