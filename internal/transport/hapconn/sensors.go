package hapconn

import (
	"github.com/brutella/hap/characteristic"
	"github.com/brutella/hap/service"

	"readback/devices"
)

// SensorTypes returns the service of a sensor and the characteristic of its value, or nil if HomeKit has none.
// A two-state sensor of another class is a contact sensor, for which true is open.
func SensorTypes(d devices.Device) (serviceType string, value *characteristic.C) {
	spec, _ := d.Spec(devices.Measured)
	if spec.Type == devices.TypeBool {
		switch d.Class {
		case "leak", "moisture", "rain":
			return service.TypeLeakSensor, characteristic.NewLeakDetected().C
		case "smoke":
			return service.TypeSmokeSensor, characteristic.NewSmokeDetected().C
		case "motion":
			return service.TypeMotionSensor, characteristic.NewMotionDetected().C
		case "occupancy", "presence":
			return service.TypeOccupancySensor, characteristic.NewOccupancyDetected().C
		}
		return service.TypeContactSensor, characteristic.NewContactSensorState().C
	}
	switch d.Class + " " + spec.Unit {
	case "temperature °C":
		celsius := characteristic.NewCurrentTemperature()
		celsius.SetMinValue(-100) // the library's range has no frost
		celsius.SetMaxValue(500)
		return service.TypeTemperatureSensor, celsius.C
	case "humidity %":
		return service.TypeHumiditySensor, characteristic.NewCurrentRelativeHumidity().C
	case "illuminance lx":
		return service.TypeLightSensor, characteristic.NewCurrentAmbientLightLevel().C
	}
	return "", nil
}
