package catalog

type zigbeeWiring struct{ Wiring }

type zigbeeEnv struct{}

type zigbeeSim struct{}
