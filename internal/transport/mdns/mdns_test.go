package mdns_test

import (
	"net"
	"slices"
	"testing"
	"time"

	"golang.org/x/net/dns/dnsmessage"

	"readback/internal/transport/mdns"
)

// responder answers each question with rubbish, and then as a node and a printer would.
func responder(t *testing.T) (address string) {
	socket, err := net.ListenPacket("udp4", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = socket.Close() })
	record := func(name string, body dnsmessage.ResourceBody) dnsmessage.Resource {
		return dnsmessage.Resource{Header: dnsmessage.ResourceHeader{Name: dnsmessage.MustNewName(name), Class: dnsmessage.ClassINET}, Body: body}
	}
	reply, err := (&dnsmessage.Message{
		Answers: []dnsmessage.Resource{
			record("printer.local.", &dnsmessage.AResource{A: [4]byte{192, 0, 2, 9}}),
			record("Garden.local.", &dnsmessage.AResource{A: [4]byte{192, 0, 2, 7}}),
		},
		Additionals: []dnsmessage.Resource{
			record("printer._ipp._tcp.local.", &dnsmessage.SRVResource{Port: 631, Target: dnsmessage.MustNewName("printer.local.")}),
			record("garden._esphomelib._tcp.local.", &dnsmessage.SRVResource{Port: 6053, Target: dnsmessage.MustNewName("garden.local.")}),
		},
	}).Pack()
	if err != nil {
		t.Fatal(err)
	}
	go func() {
		for {
			_, from, err := socket.ReadFrom(make([]byte, 512))
			if err != nil {
				return
			}
			_, _ = socket.WriteTo([]byte("rubbish"), from)
			_, _ = socket.WriteTo(reply, from)
		}
	}()
	return socket.LocalAddr().String()
}

func TestOnlyWhatWasAskedForIsTaken(t *testing.T) {
	group := responder(t)
	if ip, err := mdns.LookUp(t.Context(), group, "garden.local"); err != nil || ip.String() != "192.0.2.7" {
		t.Errorf("got %v, %v", ip, err)
	}
	if hosts, err := mdns.Browse(t.Context(), group, "_esphomelib._tcp.local", time.Second); err != nil || !slices.Equal(hosts, []string{"garden.local:6053"}) {
		t.Errorf("got %v, %v", hosts, err)
	}
}
