// Package logqueue keeps a log from holding up whoever writes to it. A paused terminal or a full
// pipe then costs lines, which are counted, and never delays a stop.
package logqueue

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

// capacity is how many lines wait before new ones are dropped.
const capacity = 1024

// Wrap returns a logger whose calls never wait. It takes nil for no log, and leaves a wrapped logger as it is.
func Wrap(log *slog.Logger) *slog.Logger {
	if log == nil {
		return slog.New(slog.DiscardHandler)
	}
	if _, wrapped := log.Handler().(handler); wrapped {
		return log
	}
	return slog.New(handler{log.Handler(), &queue{root: log.Handler()}})
}

// Dropped counts the lines that a wrapped logger has lost.
func Dropped(log *slog.Logger) int64 {
	h, wrapped := log.Handler().(handler)
	if !wrapped {
		return 0
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.dropped
}

// Flush waits until a wrapped logger has written its lines, or the time is up.
func Flush(log *slog.Logger, limit time.Duration) {
	h, wrapped := log.Handler().(handler)
	if !wrapped {
		return
	}
	h.mu.Lock()
	drained := h.drained
	h.mu.Unlock()
	if drained != nil {
		select {
		case <-drained:
		case <-time.After(limit):
		}
	}
}

type handler struct {
	slog.Handler
	*queue
}

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return handler{h.Handler.WithAttrs(attrs), h.queue}
}

func (h handler) WithGroup(name string) slog.Handler {
	return handler{h.Handler.WithGroup(name), h.queue}
}

func (h handler) Handle(_ context.Context, record slog.Record) error {
	h.add(line{h.Handler, record.Clone()})
	return nil
}

type line struct {
	to     slog.Handler
	record slog.Record
}

// queue has a goroutine only while it has lines, so it needs no closing.
type queue struct {
	root slog.Handler

	mu            sync.Mutex
	lines         []line
	dropped, told int64
	// drained is nil while no goroutine runs, and closes when that ends.
	drained chan struct{}
}

func (q *queue) add(l line) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.lines) >= capacity {
		q.dropped++
		return
	}
	q.lines = append(q.lines, l)
	if q.drained == nil {
		q.drained = make(chan struct{})
		go q.drain()
	}
}

func (q *queue) drain() {
	for lines := q.take(); len(lines) > 0; lines = q.take() {
		for _, l := range lines {
			_ = l.to.Handle(context.Background(), l.record) // there is nowhere else to say so
		}
	}
}

// take returns the waiting lines, and after them one that says how many were dropped.
func (q *queue) take() (lines []line) {
	q.mu.Lock()
	defer q.mu.Unlock()
	lines, q.lines = q.lines, nil
	if q.dropped > q.told {
		record := slog.NewRecord(time.Now(), slog.LevelWarn, "lines were dropped while the log was blocked", 0)
		record.AddAttrs(slog.Int64("lines", q.dropped-q.told))
		lines, q.told = append(lines, line{q.root, record}), q.dropped
	}
	if len(lines) == 0 {
		close(q.drained)
		q.drained = nil
	}
	return lines
}
