package daemon

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"sync"
	"time"

	"readback/internal/config"
	"readback/internal/front/api"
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
	if !cfg.TLS.On() {
		return listener, nil
	}
	cert := &certificate{files: cfg.TLS, log: d.log}
	if _, err := cert.current(nil); err != nil {
		return nil, fmt.Errorf("http.tls: %w", err)
	}
	return tls.NewListener(listener, &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: cert.current}), nil
}

// certificate follows its files, so that a renewal needs no restart, which would end what runs.
type certificate struct {
	files config.HTTPTLS
	log   *slog.Logger

	mu       sync.Mutex
	loaded   *tls.Certificate
	modified [2]time.Time
}

func (c *certificate) current(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	var modified [2]time.Time
	for i, path := range []string{c.files.Cert, c.files.Key} {
		if info, err := os.Stat(path); err == nil {
			modified[i] = info.ModTime()
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.loaded != nil && modified == c.modified {
		return c.loaded, nil
	}
	c.modified = modified
	switch pair, err := c.files.Load(); {
	case err == nil:
		c.loaded = &pair
	case c.loaded == nil:
		return nil, err
	default:
		c.log.Warn("the new certificate cannot be used, so the old one stays", "error", err)
	}
	return c.loaded, nil
}

// serve answers until the engine has stopped, so that stops are taken to the last.
func (d *Daemon) serve(listener net.Listener) {
	ctx, endStreams := context.WithCancel(context.Background())
	server := &http.Server{
		Handler: d.API, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 32 << 10,
		ConnState: newConnections().track, ConnContext: api.WithConn,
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
