// Package mdns asks the home network one question at a time. Such a one-shot query is answered
// to the port that it came from (RFC 6762, 5.1), so it needs no listener of its own.
package mdns

import (
	"context"
	"errors"
	"maps"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/dns/dnsmessage"
)

// Group is where every device listens.
const Group = "224.0.0.251:5353"

const (
	lookUpWait = 1500 * time.Millisecond
	maxFound   = 1000
)

// LookUp finds the address of a name such as garden.local.
func LookUp(ctx context.Context, group, host string) (ip netip.Addr, err error) {
	err = ask(ctx, group, host, dnsmessage.TypeA, lookUpWait, func(r dnsmessage.Resource) bool {
		if a, ok := r.Body.(*dnsmessage.AResource); ok && strings.EqualFold(r.Header.Name.String(), host+".") {
			ip = netip.AddrFrom4(a.A)
		}
		return ip.IsValid()
	})
	if err == nil && !ip.IsValid() {
		err = errors.New("nothing answers to " + host)
	}
	return ip, err
}

// Browse lists the hosts, with their ports, that offer a service such as _esphomelib._tcp.local.
func Browse(ctx context.Context, group, service string, wait time.Duration) ([]string, error) {
	found := map[string]bool{}
	err := ask(ctx, group, service, dnsmessage.TypePTR, wait, func(r dnsmessage.Resource) bool {
		if srv, ok := r.Body.(*dnsmessage.SRVResource); ok && strings.HasSuffix(r.Header.Name.String(), "."+service+".") {
			found[net.JoinHostPort(strings.TrimSuffix(srv.Target.String(), "."), strconv.Itoa(int(srv.Port)))] = true
		}
		return len(found) >= maxFound
	})
	return slices.Sorted(maps.Keys(found)), err
}

// ask passes each record that comes back to take, until that has enough or the wait is over.
func ask(ctx context.Context, group, about string, kind dnsmessage.Type, wait time.Duration, take func(dnsmessage.Resource) (enough bool)) error {
	name, err := dnsmessage.NewName(about + ".")
	if err != nil {
		return err
	}
	question := dnsmessage.Message{Questions: []dnsmessage.Question{{Name: name, Type: kind, Class: dnsmessage.ClassINET}}}
	packet, err := question.Pack()
	if err != nil {
		return err
	}
	socket, err := net.ListenUDP("udp4", nil)
	if err != nil {
		return err
	}
	defer func() { _ = socket.Close() }() // nothing is lost with it
	defer context.AfterFunc(ctx, func() { _ = socket.Close() })()
	_, err = socket.WriteToUDPAddrPort(packet, netip.MustParseAddrPort(group))
	if err = errors.Join(err, socket.SetReadDeadline(time.Now().Add(wait))); err != nil {
		return err
	}
	for buffer := make([]byte, 9000); ; {
		size, err := socket.Read(buffer)
		if err != nil {
			return ctx.Err() // otherwise the wait is over
		}
		var reply dnsmessage.Message
		if reply.Unpack(buffer[:size]) == nil && slices.ContainsFunc(append(reply.Answers, reply.Additionals...), take) {
			return nil
		}
	}
}
