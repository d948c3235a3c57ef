package brokers

import (
	"net"
	"slices"
	"testing"

	"golang.org/x/net/dns/dnsmessage"
)

func listen(t *testing.T) *net.TCPListener {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

// announce stands in for the network's mDNS group, with brokers on loopback under the name nas.local.
func announce(t *testing.T, listeners ...net.Listener) (group string) {
	record := func(name string, body dnsmessage.ResourceBody) dnsmessage.Resource {
		return dnsmessage.Resource{Header: dnsmessage.ResourceHeader{Name: dnsmessage.MustNewName(name), Class: dnsmessage.ClassINET}, Body: body}
	}
	records := []dnsmessage.Resource{record("nas.local.", &dnsmessage.AResource{A: [4]byte{127, 0, 0, 1}})}
	for _, listener := range listeners {
		port := uint16(listener.Addr().(*net.TCPAddr).Port)
		records = append(records, record("nas._mqtt._tcp.local.", &dnsmessage.SRVResource{Port: port, Target: dnsmessage.MustNewName("nas.local.")}))
	}
	reply, err := (&dnsmessage.Message{Answers: records}).Pack()
	if err != nil {
		t.Fatal(err)
	}
	socket, err := net.ListenPacket("udp4", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = socket.Close() })
	go func() {
		for {
			_, from, err := socket.ReadFrom(make([]byte, 512))
			if err != nil {
				return
			}
			_, _ = socket.WriteTo(reply, from)
		}
	}()
	return socket.LocalAddr().String()
}

func TestEachBrokerThatListensIsFoundOnce(t *testing.T) {
	usual, announced, gone := listen(t), listen(t), listen(t)
	search := Search{Usual: []string{usual.Addr().String(), "absent.local:1"}, Group: announce(t, usual, announced, gone)}
	if err := gone.Close(); err != nil {
		t.Fatal(err)
	}
	if found := search.Find(t.Context()); !slices.Equal(found, []string{usual.Addr().String(), announced.Addr().String()}) {
		t.Errorf("it found %v", found)
	}
}
