package daemon

func (d *Daemon) startMCP() error { return nil }
