package catalog

type gpioWiring struct{ Wiring }

type gpioEnv struct{}

type gpioSim struct{}
