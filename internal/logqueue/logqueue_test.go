package logqueue

import (
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

type pausedWriter struct {
	strings.Builder
	resume chan struct{}
}

func (w *pausedWriter) Write(p []byte) (int, error) {
	<-w.resume
	return w.Builder.Write(p)
}

func TestABlockedLogCostsLinesAndNoTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		out := &pausedWriter{resume: make(chan struct{})}
		log := Wrap(Wrap(slog.New(slog.NewTextHandler(out, nil))))
		log.Info("first")
		synctest.Wait()
		for i := range capacity + 7 {
			log.With("part", "test").Info("more", "n", i)
		}
		began := time.Now()
		Flush(log, time.Second)
		if time.Since(began) != time.Second || Dropped(log) != 7 {
			t.Errorf("the flush took %s, and %d lines were dropped", time.Since(began), Dropped(log))
		}
		close(out.resume)
		Flush(log, time.Second)
		lines := strings.Split(strings.TrimSpace(out.String()), "\n")
		if len(lines) != capacity+2 || !strings.HasSuffix(lines[1], "part=test n=0") || !strings.HasSuffix(lines[capacity+1], "lines=7") {
			t.Errorf("%d lines, ending in %s", len(lines), lines[len(lines)-1])
		}
	})
}
