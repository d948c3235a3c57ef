package api

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"readback/devices"
	"readback/internal/share"
	"readback/internal/store/journal"
)

const (
	// keepAliveEvery lets a page notice a dead connection soon.
	keepAliveEvery = 5 * time.Second
	// streamTimeout drops a reader that has stopped reading. It can catch up with ?after=.
	streamTimeout = 10 * time.Second
	maxStreams    = 256
)

// streams counts the open ones, so that each caller gets its share.
type streams struct {
	mu       sync.Mutex
	total    int
	byCaller map[string]int
}

func (s *streams) open(c devices.Caller) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !share.Allows(c, s.byCaller[c.Name], s.total, maxStreams) {
		return devices.Errorf(devices.ErrBusy, "%s has %d event streams open already, which is its share", c.Name, s.byCaller[c.Name])
	}
	if s.byCaller == nil {
		s.byCaller = map[string]int{}
	}
	s.byCaller[c.Name]++
	s.total++
	return nil
}

func (s *streams) close(c devices.Caller) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.total--
	s.byCaller[c.Name]--
	if s.byCaller[c.Name] == 0 {
		delete(s.byCaller, c.Name)
	}
}

// extras are what ?include= adds to the stream, each as a named event.
var extras = []string{"receipt", "alert", "status", "house"}

// events streams verified changes as unnamed events whose id is their seq.
func (s *Server) events(call *Call) error {
	include := strings.FieldsFunc(call.FormValue("include"), func(r rune) bool { return r == ',' })
	if slices.ContainsFunc(include, func(name string) bool { return !slices.Contains(extras, name) }) {
		return devices.Errorf(devices.ErrInvalid, "include takes %s", strings.Join(extras, ","))
	}
	cursor, err := s.startOfStream(call)
	if err != nil {
		return err
	}
	if err := s.streams.open(call.Caller); err != nil {
		return err
	}
	defer s.streams.close(call.Caller)
	call.Writer.Header().Set("Content-Type", "text/event-stream")
	call.Writer.Header().Set("Cache-Control", "no-store")
	call.Writer.Header().Set("X-Accel-Buffering", "no") // or nginx holds the events back
	control := http.NewResponseController(call.Writer)
	for out := bytes.NewBufferString(": connected\n\n"); ; {
		_ = control.SetWriteDeadline(time.Now().Add(streamTimeout)) // a test's writer has no deadlines
		if _, err := out.WriteTo(call.Writer); err != nil || control.Flush() != nil {
			return nil
		}
		if cursor, err = s.awaitNews(out, call, cursor, include); err != nil || !s.stillSignedIn(call) {
			return nil
		}
	}
}

// awaitNews fills out with what the caller may see, or in time with a keep-alive, and returns the new cursor.
func (s *Server) awaitNews(out *bytes.Buffer, call *Call, cursor int64, include []string) (int64, error) {
	ctx, cancel := context.WithTimeout(call.Context(), keepAliveEvery)
	defer cancel()
	for out.Len() == 0 {
		items, err := s.hub.Journal.Next(ctx, cursor)
		switch {
		case err == nil:
			cursor = items[len(items)-1].Cursor
			s.render(out, call.Caller, items, include)
		case ctx.Err() != nil && call.Context().Err() == nil:
			out.WriteString(": keep-alive\n\n")
		default:
			return cursor, err
		}
	}
	return cursor, nil
}

func (s *Server) startOfStream(call *Call) (int64, error) {
	after := cmp.Or(call.Header.Get("Last-Event-ID"), call.FormValue("after"))
	if after == "" {
		return s.hub.Journal.Head(), nil
	}
	seq, err := strconv.ParseInt(after, 10, 64)
	if err != nil || seq < 0 {
		return 0, devices.Errorf(devices.ErrInvalid, "after must be an event's seq, or 0 for all")
	}
	return s.hub.Journal.CursorAfterEvent(call.Context(), seq)
}

func (s *Server) render(out *bytes.Buffer, c devices.Caller, items []journal.Item, include []string) {
	sent := map[string]bool{}
	for _, item := range items {
		switch n, visible := s.hub.Engine.Show(c, item.Notice); {
		case !visible:
		case n.Event != nil:
			writeEvent(out, fmt.Sprint("id: ", n.Event.Seq), n.Event)
		case n.Receipt != nil && slices.Contains(include, "receipt"):
			writeEvent(out, "event: receipt", n.Receipt)
		case n.Alert != nil && slices.Contains(include, "alert"):
			writeEvent(out, "event: alert", n.Alert)
		case n.House && slices.Contains(include, "house"):
			writeEvent(out, "event: house", s.hub.Engine.Health())
		case n.Status != "" && slices.Contains(include, "status") && !sent[n.Status]:
			if status, err := s.hub.Engine.Device(c, n.Status); err == nil {
				sent[n.Status] = true
				writeEvent(out, "event: status", status)
			}
		}
	}
}

func writeEvent[T any](out *bytes.Buffer, head string, data T) {
	if encoded, err := json.Marshal(data); err == nil {
		fmt.Fprintf(out, "%s\ndata: %s\n\n", head, encoded)
	}
}
