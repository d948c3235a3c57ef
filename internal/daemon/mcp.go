package daemon

import "readback/internal/front/mcpserver"

func (d *Daemon) startMCP() error {
	mcpserver.Mount(d.API, d.Hub, d.opts.Version)
	return nil
}
