package config

import (
	"cmp"
	"strings"
	"unicode"

	"readback/agent"
)

// LLM configures the model. There is none unless BaseURL is set.
type LLM = agent.LLM

const minContextTokens = 3000

func (c *checker) llm() {
	llm := &c.cfg.LLM
	if *llm == (LLM{}) {
		return
	}
	c.endpoint(llm.Endpoint, "llm")
	if r := llm.Reviewer; r != nil {
		if r.BaseURL == "" { // the key goes only to the address that it was given for
			r.BaseURL, r.APIKey, r.Model = llm.BaseURL, cmp.Or(r.APIKey, llm.APIKey), cmp.Or(r.Model, llm.Model)
			r.Price = cmp.Or(r.Price, llm.Price)
		}
		if llm.BaseURL != "" {
			c.endpoint(*r, "llm", "reviewer")
		}
	}
	switch b := llm.Budget; {
	case b.Turns < 0 || b.Writes < 0 || b.Tokens < 0 || b.Money < 0 || llm.MoneyPerDay < 0:
		c.Errorf(c.at("llm", "budget"), "a budget cannot be negative")
	case (b.Money > 0 || llm.MoneyPerDay > 0) && llm.Price == (agent.Price{}):
		c.Errorf(c.at("llm"), "a budget of money needs the price of a million tokens, like price: {input: 0.4, output: 1.6}")
	}
	if llm.Style != "" && llm.Style != agent.StyleTools && llm.Style != agent.StylePlan {
		c.Errorf(c.at("llm", "style"), "style must be tools or plan, not %.40q", llm.Style)
	}
	if llm.ContextTokens != 0 && llm.ContextTokens < minContextTokens+llm.MaxTokens {
		c.Errorf(c.at("llm", "context_tokens"), "context_tokens must be at least %d more than max_tokens", minContextTokens)
	}
}

func (c *checker) endpoint(e agent.Endpoint, keys ...string) {
	fail := func(key, message string) { c.Errorf(c.at(append(keys, key)...), "%s %s", key, message) }
	if e.BaseURL != "" || !c.opts.Simulated { // a simulation reads an unset variable as empty
		c.webURL(c.at(append(keys, "base_url")...), "base_url", e.BaseURL)
	}
	if e.Model == "" && !c.opts.Simulated {
		fail("model", "must name the model, like qwen3")
	}
	if strings.ContainsFunc(e.APIKey, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }) {
		fail("api_key", "has a space or a line break in it")
	}
	if e.TokenField != "" && e.TokenField != "max_tokens" && e.TokenField != "max_completion_tokens" {
		fail("token_field", "must be max_tokens or max_completion_tokens")
	}
	if e.MaxTokens < 0 {
		fail("max_tokens", "cannot be negative")
	}
	if t := e.Temperature; t != nil && (*t < 0 || *t > 2) {
		fail("temperature", "must be from 0 to 2")
	}
	if e.Price.Input < 0 || e.Price.Output < 0 {
		fail("price", "cannot be negative")
	}
}
