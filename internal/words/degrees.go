package words

// The units of temperature, as a property's spec writes them.
const (
	Celsius    = "°C"
	Fahrenheit = "°F"
)

// FahrenheitPerCelsius converts a difference.
const FahrenheitPerCelsius = 1.8

const freezingFahrenheit = 32

// IsDegrees reports whether a unit is one of the two.
func IsDegrees(unit string) bool { return unit == Celsius || unit == Fahrenheit }

// ConvertDegrees leaves n as it is unless it goes from one of the two units to the other.
func ConvertDegrees(n float64, from, to string) float64 {
	switch {
	case from == Celsius && to == Fahrenheit:
		return n*FahrenheitPerCelsius + freezingFahrenheit
	case from == Fahrenheit && to == Celsius:
		return (n - freezingFahrenheit) / FahrenheitPerCelsius
	}
	return n
}
