package agent

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"readback/agent/internal/chat"
	"readback/devices"
)

const (
	defaultWindow     = 8192
	defaultReplyLimit = 2048
	defaultTimeout    = 2 * time.Minute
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

// Style is a way to ask a model.
type Style string

// The styles. The zero Style is StyleTools.
const (
	// StyleTools lets a capable model work in a loop with tools.
	StyleTools Style = "tools"
	// StylePlan asks a small model once, for a plan that a schema constrains.
	StylePlan Style = "plan"
)

// LLM is the model that takes the sentences which the grammar declines.
type LLM struct {
	Endpoint
	// Style is how the model is asked.
	Style Style `json:"style"`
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

func (l *LLM) window() int { return cmp.Or(l.ContextTokens, defaultWindow) }

func (l *LLM) client(e Endpoint) chat.Client {
	return chat.Client{
		BaseURL: e.BaseURL, Model: e.Model, APIKey: e.APIKey, Timeout: cmp.Or(e.Timeout.Std(), defaultTimeout),
		MaxTokens: cmp.Or(e.MaxTokens, min(defaultReplyLimit, l.window()/4)), TokenField: e.TokenField,
		ReasoningEffort: e.ReasoningEffort, Temperature: e.Temperature, Transport: l.Transport,
	}
}

// complete gets one reply, for which the task and the day are charged.
func (j *job) complete(ctx context.Context, e Endpoint, messages []chat.Message, tools []chat.Tool) (chat.Reply, error) {
	reply, err := j.llm.client(e).Complete(ctx, messages, tools)
	j.charge(e.Price, reply)
	return reply, err
}

func (j *job) charge(price Price, reply chat.Reply) {
	money := (float64(reply.Input)*price.Input + float64(reply.Output)*price.Output) / 1e6
	j.usage.Tokens += reply.Input + reply.Output
	j.usage.Money += money
	if money > 0 {
		_, _ = j.agent.dailySpend.spend(j.agent.house, money) // dayIsSpent meets the same error
	}
}

// dayIsSpent also holds while the day's account cannot be read.
func (a *Agent) dayIsSpent(llm *LLM) bool {
	if llm.MoneyPerDay == 0 {
		return false
	}
	money, err := a.dailySpend.spend(a.house, 0)
	return err != nil || money >= llm.MoneyPerDay
}
