package matterconn

import "testing"

// FuzzMessages has a server send anything about a known node.
func FuzzMessages(f *testing.F) {
	const node = `{"event":"node_added","data":{"node_id":1,"available":true,"attributes":{"1/6/0":true,"1/57/17":true,"1/29/3":[2],"2/29/0":[{"0":256}]}}}`
	for _, seed := range []string{
		node, `{"event":"attribute_updated","data":[1,"1/6/0",false]}`, `{"event":"attribute_updated","data":[1]}`, `{"event":"node_removed","data":1}`,
		`{"event":"node_event","data":{"node_id":1,"event_number":18446744073709551615}}`, `{"event":"node_updated","data":{"node_id":1,"attributes":null}}`,
		`{"message_id":"1","error_code":0}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		c := newConn(nil)
		if err := c.take([]byte(node)); err != nil {
			t.Fatal(err)
		}
		before, _ := c.Node(1)
		c.Listen(1, func(news News) {
			news.Node.BridgedAt(2)
			news.Node.Is(2, 256)
		})
		_, _ = c.take(data), c.take([]byte(`{"event":"attribute_updated","data":[1,"1/6/0",false]}`))
		if on, _ := before.Attributes.Number(Path{1, OnOff, 0}); on != 1 {
			t.Error("a node that was handed out has changed")
		}
	})
}

func TestARefusalWithCodeZeroIsOne(t *testing.T) {
	c := newConn(nil)
	call := &Call{conn: c, id: "1"}
	c.calls["1"] = call
	if err := c.take([]byte(`{"message_id":"1","error_code":0,"details":"Timeout"}`)); err != nil || call.Wait(t.Context()) == nil {
		t.Errorf("it passed for an answer: %v", err)
	}
}
