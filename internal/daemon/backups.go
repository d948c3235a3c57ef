package daemon

import (
	"context"
	"crypto/subtle"
	"fmt"
	"net/http"
	"strings"
	"time"

	"readback/devices"
	"readback/internal/clock"
	"readback/internal/front/api"
	"readback/internal/setup/backup"
	"readback/internal/words"
)

// backupTick is how often the schedule is looked at. The first look waits too, so that a start has the disk to itself.
const backupTick = 10 * time.Second

func (d *Daemon) startBackups() error {
	d.API.Stream(api.Spec{
		Pattern: "GET /v1/backup/all", Access: api.Owner, Summary: "All that a new card needs, secrets included; only for the owner's own token",
		Sends: []string{"application/gzip"},
	}, d.sendBackup)
	if d.opts.Simulate {
		return nil
	}
	ctx, stop := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		for schedule := (&backup.Schedule{}); clock.Sleep(ctx, backupTick) == nil; {
			d.backUpIfDue(ctx, schedule)
		}
	}()
	d.frontEnds = append(d.frontEnds, stop)
	d.closers = append(d.closers, func() {
		select {
		case <-done:
		case <-time.After(goodbyeWait): // its disk hangs
		}
	})
	return nil
}

func (d *Daemon) backupSource() backup.Source {
	return backup.Source{Config: d.Hub.Config(), Journal: d.Hub.Journal, Version: d.opts.Version}
}

func (d *Daemon) backUpIfDue(ctx context.Context, schedule *backup.Schedule) {
	path, err := schedule.Tick(ctx, d.backupSource(), time.Now())
	if path != "" {
		d.log.Info("a backup was saved", "path", path)
	}
	if err == nil {
		return
	}
	d.logError("the scheduled backup", err)
	say := words.Speaker{Language: d.Hub.Config().House.Language}.Say("The backup has failed. I try again every hour.", "备份失败了，每小时会再试一次。")
	message := fmt.Sprintf("The scheduled backup failed, and is tried again every hour: %.400s", err)
	d.logError("sending a notice", d.Hub.Engine.Announce(devices.Caller{Name: "gateway"}, message, say))
}

// sendBackup takes no token but the owner's own, since the backup holds that one and the config's secrets.
func (d *Daemon) sendBackup(call *api.Call) error {
	_, secret, _ := strings.Cut(call.Header.Get("Authorization"), " ")
	if subtle.ConstantTimeCompare([]byte(strings.TrimSpace(secret)), []byte(d.Hub.OwnerToken)) != 1 {
		return devices.Errorf(devices.ErrForbidden, "a whole backup holds every secret, so it takes the owner's own token")
	}
	if d.opts.Simulate {
		return devices.Errorf(devices.ErrInvalid, "a simulated house has nothing that a new card needs")
	}
	call.Writer.Header().Set("Content-Type", "application/gzip")
	call.Writer.Header().Set("Cache-Control", "no-store")
	answer := &notingWriter{to: call.Writer}
	err := d.backupSource().Write(call.Context(), answer)
	if err != nil && answer.began {
		d.logError("sending a backup", err)
		panic(http.ErrAbortHandler) // the client must not take a part for the whole
	}
	return err
}

// notingWriter knows whether an answer has begun.
type notingWriter struct {
	to    http.ResponseWriter
	began bool
}

func (w *notingWriter) Write(p []byte) (int, error) {
	w.began = true
	return w.to.Write(p)
}
