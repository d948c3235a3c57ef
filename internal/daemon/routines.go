package daemon

func (d *Daemon) startRoutines() error {
	d.API.RoutineRoutes()
	return nil
}
