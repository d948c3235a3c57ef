package catalog

type homeKitWiring struct{ Wiring }

type homeKitEnv struct{}

type homeKitSim struct{}
