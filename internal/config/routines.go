package config

// Automation is a section of the config.
type Automation struct{}

func (c *checker) automation() {}
