package config

// LLM is a section of the config.
type LLM struct{}

func (c *checker) llm() {}
