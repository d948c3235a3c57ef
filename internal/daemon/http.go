package daemon

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"readback/internal/config"
)

func (d *Daemon) listen(cfg config.HTTP) (net.Listener, error) {
	listener, err := net.Listen("tcp", cfg.Listen)
	if err != nil && d.opts.AnyPort {
		listener, err = net.Listen("tcp", anyLocalPort)
	}
	if err != nil {
		return nil, fmt.Errorf("http.listen: %w", err)
	}
	d.closers = append(d.closers, func() { _ = listener.Close() }) // the server has closed it, if it ever ran
	cfg.Listen = listener.Addr().String()
	d.URL = cfg.LocalURL()
	return listener, nil
}

// serve answers until the engine has stopped, so that stops are taken to the last.
func (d *Daemon) serve(listener net.Listener) {
	ctx, endStreams := context.WithCancel(context.Background())
	server := &http.Server{
		Handler: d.API, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 32 << 10,
		BaseContext: func(net.Listener) context.Context { return ctx },
		ErrorLog:    slog.NewLogLogger(d.log.Handler(), slog.LevelDebug),
	}
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			d.logError("serving HTTP", err)
		}
	}()
	d.closers = append(d.closers, func() {
		endStreams()
		grace, cancel := context.WithTimeout(context.Background(), goodbyeWait/4)
		defer cancel()
		if server.Shutdown(grace) != nil {
			d.logError("closing HTTP", server.Close())
		}
	})
}
