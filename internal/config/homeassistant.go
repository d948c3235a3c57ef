package config

// HomeAssistant is a section of the config.
type HomeAssistant struct{}

func (c *checker) homeAssistant() {}
