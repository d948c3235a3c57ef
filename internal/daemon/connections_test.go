package daemon

import (
	"net"
	"net/http"
	"testing"
)

type fakeConn struct {
	net.Conn
	closed bool
}

func (c *fakeConn) Close() error {
	c.closed = true
	return nil
}

func TestANewConnectionAlwaysGetsIn(t *testing.T) {
	for _, flood := range []http.ConnState{http.StateIdle, http.StateActive} {
		all := &connections{limit: 16}
		add := func() *fakeConn {
			conn := &fakeConn{}
			all.track(conn, http.StateNew)
			return conn
		}
		first := add()
		all.track(first, flood)
		for range 300 {
			all.track(add(), flood)
		}
		stop := add()
		add()
		if stop.closed || !first.closed || len(all.idle)+len(all.busy) != 16 {
			t.Errorf("among %s ones: %d idle and %d busy, the stop's closed: %v", flood, len(all.idle), len(all.busy), stop.closed)
		}
	}
}
