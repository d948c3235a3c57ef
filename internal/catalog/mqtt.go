package catalog

type mqttWiring struct{ Wiring }
