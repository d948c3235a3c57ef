package daemon

func (d *Daemon) startDashboard() error { return nil }
