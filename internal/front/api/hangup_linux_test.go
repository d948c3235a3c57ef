package api

import (
	"io"
	"net"
	"testing"

	"readback/devices"
	"readback/safety"
)

func TestOnlyAStartIsDroppedWhenItsCallerHasHungUp(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	caller, _ := net.Dial("tcp", listener.Addr().String())
	conn, _ := listener.Accept()
	defer func() { _ = conn.Close() }()
	ctx := WithConn(t.Context(), conn)
	if err := stillThere(ctx, safety.Start); err != nil {
		t.Errorf("while it waits: %v", err)
	}
	_ = caller.Close()
	_, _ = io.ReadAll(conn) // the hang-up has arrived
	if stillThere(ctx, safety.Start) == nil || stillThere(ctx, safety.Stop) != nil {
		t.Error("the start was taken, or the stop was not")
	}
}

func TestOneCallerCannotTakeEveryStream(t *testing.T) {
	var all streams
	var err error
	for range maxStreams {
		err = all.open(devices.Caller{Name: "greedy"})
	}
	if err == nil || all.open(devices.Caller{Name: "tablet"}) != nil {
		t.Errorf("open: %v", all.byCaller)
	}
}
