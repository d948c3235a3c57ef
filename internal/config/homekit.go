package config

// HomeKit is a section of the config.
type HomeKit struct{}

func (c *checker) homeKit() {}
