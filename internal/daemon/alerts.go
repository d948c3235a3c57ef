package daemon

func (d *Daemon) startAlerts() error { return nil }
