package daemon

import "readback/internal/mcpserver"

func (d *Daemon) startMCP() error {
	mcpserver.Mount(d.API, d.Hub, d.opts.Version)
	return nil
}
