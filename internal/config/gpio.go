package config

// GPIO is a section of the config.
type GPIO struct{}

func (c *checker) gpio() {}
