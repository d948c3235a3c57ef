package daemon

import "readback/internal/front/dashboard"

func (d *Daemon) startDashboard() error {
	d.API.Page("GET /{$}", dashboard.Handler())
	d.API.Page("GET /page/{file}", dashboard.Handler())
	return nil
}
