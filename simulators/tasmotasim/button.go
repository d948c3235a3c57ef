package tasmotasim

import (
	"fmt"
	"strings"

	"readback/devices"
)

// click is a button that SetOption73 has detached from its relay.
func (d *Device) click(press string) {
	action := strings.ToUpper(press)
	if press == devices.PressRelease {
		action = "CLEAR"
	}
	name := fmt.Sprint("Button", max(d.Button, 1))
	d.result(name, fmt.Sprintf(`%q:{"Action":%q}`, name, action))
}
