package config

// Alert is a section of the config.
type Alert struct{}

// Heartbeat is a section of the config.
type Heartbeat struct{}

func (c *checker) alerts() {}
