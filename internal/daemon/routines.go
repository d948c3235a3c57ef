package daemon

func (d *Daemon) startRoutines() error { return nil }
