// Package sun says when the sun rises and sets, to within a few minutes away from the poles.
package sun

import (
	"math"
	"time"
)

const (
	degree = math.Pi / 180
	// horizon is where the sun's centre stands when refraction shows its upper edge.
	horizon = -0.833 * degree
	// epoch is noon on 1 January 2000, in Unix seconds.
	epoch = 946_728_000
)

// Place is a position in degrees, with north and east positive.
type Place struct{ Latitude, Longitude float64 }

// position returns the sun's declination, and its hour angle at the place, in radians.
func (p Place) position(t time.Time) (declination, hourAngle float64) {
	days := float64(t.Unix()-epoch) / 86400
	anomaly := (357.529 + 0.98560028*days) * degree
	longitude := (280.459 + 0.98564736*days + 1.915*math.Sin(anomaly) + 0.020*math.Sin(2*anomaly)) * degree
	tilt := (23.439 - 0.00000036*days) * degree
	ascension := math.Atan2(math.Cos(tilt)*math.Sin(longitude), math.Cos(longitude))
	sidereal := (280.46061837 + 360.98564736629*days + p.Longitude) * degree
	return math.Asin(math.Sin(tilt) * math.Sin(longitude)), math.Remainder(sidereal-ascension, 2*math.Pi)
}

// Up reports whether the sun is above the horizon.
func (p Place) Up(t time.Time) bool {
	declination, hourAngle := p.position(t)
	latitude := p.Latitude * degree
	return math.Sin(latitude)*math.Sin(declination)+math.Cos(latitude)*math.Cos(declination)*math.Cos(hourAngle) > math.Sin(horizon)
}

// Rise is the sunrise of a day in that day's time zone. There is none in a polar day or night.
func (p Place) Rise(day time.Time) (time.Time, bool) { return p.crossing(day, -12*time.Hour) }

// Set is the sunset that ends a day, which may come after midnight.
func (p Place) Set(day time.Time) (time.Time, bool) { return p.crossing(day, 12*time.Hour) }

// crossing searches between the sun's highest point and its lowest, which is half a day away.
func (p Place) crossing(day time.Time, halfDay time.Duration) (time.Time, bool) {
	light := time.Date(day.Year(), day.Month(), day.Day(), 12, 0, 0, 0, day.Location())
	_, hourAngle := p.position(light)
	light = light.Add(-time.Duration(hourAngle / math.Pi * float64(12*time.Hour)))
	dark := light.Add(halfDay)
	if !p.Up(light) || p.Up(dark) {
		return time.Time{}, false
	}
	for dark.Sub(light).Abs() > time.Second {
		if middle := light.Add(dark.Sub(light) / 2); p.Up(middle) {
			light = middle
		} else {
			dark = middle
		}
	}
	return light.Round(time.Second), true
}
