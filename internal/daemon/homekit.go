package daemon

func (d *Daemon) startHomeKit() error { return nil }
