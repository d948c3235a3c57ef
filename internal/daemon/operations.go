package daemon

func (d *Daemon) startOperations() error { return nil }
