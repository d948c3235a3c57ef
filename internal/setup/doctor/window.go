package doctor

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	openai "github.com/sashabaranov/go-openai"

	"readback/agent"
)

const (
	// assumedWindow is the agent's default, and planWindow is all that a plan needs. Both are in tokens.
	assumedWindow, planWindow = 8192, 2048
	// probeTime bounds each request that only counts tokens.
	probeTime = 20 * time.Second
)

// window compares what the agent counts on with what the server gives, since some servers cut a long request without a word.
func window(ctx context.Context, llm agent.LLM) Finding {
	needed := cmp.Or(llm.ContextTokens, assumedWindow)
	if llm.Style == agent.StylePlan {
		needed = planWindow
	}
	given := statedWindow(ctx, llm.Endpoint)
	if given == 0 {
		given = measuredWindow(ctx, llm.Endpoint, needed)
	}
	widen := "widen the server's: OLLAMA_CONTEXT_LENGTH for Ollama, --ctx-size for llama.cpp"
	if llm.Style != agent.StylePlan {
		widen += fmt.Sprintf("; or set llm.context_tokens to %d", given)
	}
	switch {
	case given == 0:
		return Finding{Note, "model window", fmt.Sprintf("the server does not say how large it is; the gateway counts on %d tokens", needed), ""}
	case given < needed:
		return Finding{Warn, "model window", fmt.Sprintf("the server gives %d tokens, and the gateway counts on %d", given, needed), widen}
	}
	return Finding{OK, "model window", fmt.Sprintf("the server has room for the %d tokens that the gateway counts on", needed), ""}
}

// statedWindow asks in the ways of llama.cpp, Ollama and vLLM. Ollama tells only of a model that it has loaded.
func statedWindow(ctx context.Context, e agent.Endpoint) int {
	base := strings.TrimRight(e.BaseURL, "/")
	root := strings.TrimSuffix(base, "/v1")
	var props struct {
		Settings struct {
			Tokens int `json:"n_ctx"`
		} `json:"default_generation_settings"`
	}
	if ask(ctx, e, root+"/props", nil, &props) == http.StatusOK && props.Settings.Tokens > 0 {
		return props.Settings.Tokens
	}
	for _, url := range []string{root + "/api/ps", base + "/models"} {
		var list struct{ Models, Data []listedModel }
		ask(ctx, e, url, nil, &list)
		for _, m := range append(list.Models, list.Data...) {
			if tokens := cmp.Or(m.ContextLength, m.MaxModelLen); tokens > 0 && m.is(e.Model) {
				return tokens
			}
		}
	}
	return 0
}

// measuredWindow sends a text that should fit, and sees how much of it the server counts. It is 0 if that tells nothing.
func measuredWindow(ctx context.Context, e agent.Endpoint, needed int) int {
	sent := min(needed, assumedWindow) * 7 / 8
	counted := promptTokens(ctx, e, strings.Repeat(" light", sent), nil) // one token each, in every usual vocabulary
	switch {
	case counted < sent:
		return counted
	case needed <= assumedWindow:
		return needed
	}
	return 0
}

// template finds a chat template that drops the tools: the request then counts no more tokens with them than without.
func template(ctx context.Context, e agent.Endpoint) Finding {
	tool := openai.Tool{Type: openai.ToolTypeFunction, Function: &openai.FunctionDefinition{
		Name: "read_device", Description: "Ask a device for its state now.", Parameters: json.RawMessage(`{"type":"object","properties":{}}`),
	}}
	without, with := promptTokens(ctx, e, "Hello", nil), promptTokens(ctx, e, "Hello", []openai.Tool{tool})
	const fix = "set llm.style to plan, which needs no tools; or start llama.cpp with --jinja, and a model whose template has tools"
	switch {
	case without == 0:
		return Finding{Note, "model template", "the server counts no tokens, so only the trial tells whether the model gets its tools", ""}
	case with == 0:
		return Finding{Warn, "model template", "the server refuses a request with tools", fix}
	case with <= without:
		return Finding{Warn, "model template", "it drops the tools, so the model never sees them", fix}
	}
	return Finding{OK, "model template", "it passes the tools on", ""}
}

// promptTokens is the server's count of a request, or 0 if it gives none.
func promptTokens(ctx context.Context, e agent.Endpoint, text string, tools []openai.Tool) int {
	const shortReply = 16
	req := openai.ChatCompletionRequest{Model: e.Model, Tools: tools, Messages: []openai.ChatCompletionMessage{{Role: openai.ChatMessageRoleUser, Content: text}}}
	if e.TokenField == "max_completion_tokens" || strings.HasPrefix(e.BaseURL, "https://api.openai.com/") {
		req.MaxCompletionTokens = shortReply
	} else {
		req.MaxTokens = shortReply //nolint:staticcheck // most providers know only max_tokens
	}
	var reply struct{ Usage openai.Usage }
	if ask(ctx, e, strings.TrimRight(e.BaseURL, "/")+"/chat/completions", &req, &reply) != http.StatusOK {
		return 0
	}
	return reply.Usage.PromptTokens
}

// ask gets an address, or posts a chat request to it. It returns the HTTP status, or 0 without an answer in JSON.
func ask[T any](ctx context.Context, e agent.Endpoint, url string, chat *openai.ChatCompletionRequest, answer *T) int {
	method, limit, body := http.MethodGet, patience, []byte(nil)
	if chat != nil {
		method, limit = http.MethodPost, probeTime
		body, _ = json.Marshal(chat) // it holds only text
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	resp, err := send(ctx, e, method, url, bytes.NewReader(body))
	if err != nil {
		return 0
	}
	defer func() { _ = resp.Body.Close() }()
	if json.NewDecoder(io.LimitReader(resp.Body, maxAnswer)).Decode(answer) != nil {
		return 0
	}
	return resp.StatusCode
}
