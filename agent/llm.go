package agent

import (
	"net/http"

	"readback/devices"
)

// Endpoint is a model behind an OpenAI-compatible API.
type Endpoint struct {
	BaseURL string `json:"base_url"`
	Model   string `json:"model"`
	APIKey  string `json:"api_key"`
	// Timeout bounds one attempt at one reply.
	Timeout devices.Duration `json:"timeout"`
	// MaxTokens bounds one reply, and TokenField names the request field that says so.
	MaxTokens  int    `json:"max_tokens"`
	TokenField string `json:"token_field"`
	// Temperature is nil for the server's default.
	Temperature *float64 `json:"temperature"`
	// ReasoningEffort is passed on as it is.
	ReasoningEffort string `json:"reasoning_effort"`
	Price           Price  `json:"price"`
}

// Price is what a million tokens cost.
type Price struct {
	Input  float64 `json:"input"`
	Output float64 `json:"output"`
}

// LLM is the model that takes the sentences which the grammar declines.
type LLM struct {
	Endpoint
	// ContextTokens is the model's window. History is compacted to stay within it.
	ContextTokens int    `json:"context_tokens"`
	Budget        Budget `json:"budget"`
	// MoneyPerDay bounds all tasks together.
	MoneyPerDay float64 `json:"money_per_day"`
	// Reviewer, if set, compares each write with the person's request.
	Reviewer *Endpoint `json:"reviewer"`
	// Transport is nil for the default one.
	Transport http.RoundTripper `json:"-"`
}
