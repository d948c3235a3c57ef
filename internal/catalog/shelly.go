package catalog

type shellyWiring struct{ Wiring }
