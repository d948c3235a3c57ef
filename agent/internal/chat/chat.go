// Package chat gets one reply from a model behind any OpenAI-compatible API.
package chat

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	openai "github.com/sashabaranov/go-openai"
)

// The roles of a message.
const (
	System    = openai.ChatMessageRoleSystem
	User      = openai.ChatMessageRoleUser
	Assistant = openai.ChatMessageRoleAssistant
	Result    = openai.ChatMessageRoleTool
)

const (
	attempts     = 4
	firstBackoff = 500 * time.Millisecond
	maxCalls     = 64
	// bytesPerToken is what a small model's tokenizer makes of a request. Larger ones need fewer tokens.
	bytesPerToken = 2.9
)

// ErrTooLong means that the request does not fit the model's window.
var ErrTooLong = errors.New("the conversation is too long for the model")

// Message is one message of a conversation.
type Message struct {
	Role    string `json:"role"`
	Content string `json:"content,omitempty"`
	Calls   []Call `json:"calls,omitempty"`
	// CallID is the call that a Result answers.
	CallID string `json:"call_id,omitempty"`
	Echo   Fields `json:"echo,omitempty"`
}

// Call is a model's call of a tool. Arguments need not be valid JSON.
type Call struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
	Echo      Fields `json:"echo,omitempty"`
}

// Tool is what a model is told of a tool.
type Tool struct {
	Name, Description string
	Schema            json.RawMessage
}

// Reply is a model's message with the tokens that it took.
type Reply struct {
	Message
	Input, Output int
	// CutOff is true if the reply reached its limit of tokens.
	CutOff bool
}

// Client is one model at one address.
type Client struct {
	BaseURL, Model, APIKey      string
	Timeout                     time.Duration
	MaxTokens                   int
	TokenField, ReasoningEffort string
	Temperature                 *float64
	Transport                   http.RoundTripper
	// Schema, if set, is the JSON Schema that the server must hold the reply to.
	Schema json.RawMessage
}

// Complete tries again after a failure that may pass, as long as ctx leaves the time.
func (c Client) Complete(ctx context.Context, messages []Message, tools []Tool) (Reply, error) {
	for attempt, backoff := 1, firstBackoff; ; attempt, backoff = attempt+1, 2*backoff {
		x := &exchange{client: c, messages: messages}
		reply, err := x.run(ctx, tools)
		if err == nil || !x.mayPass || attempt == attempts || ctx.Err() != nil {
			return reply, err
		}
		wait := max(backoff, retryAfter(x.header))
		if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < wait {
			return reply, fmt.Errorf("%w; there is no time to wait %s for it", err, wait)
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return reply, err
		}
	}
}

func retryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, 86400) * float64(time.Second))
	}
	if at, err := http.ParseTime(value); err == nil {
		return time.Until(at)
	}
	return 0
}

// exchange is one attempt. It is also go-openai's HTTP client, to carry what that library drops.
type exchange struct {
	client   Client
	messages []Message

	status  int
	header  http.Header
	mayPass bool
	// echo and callEchoes are the reply's fields that must go back with it.
	echo       Fields
	callEchoes []Fields
}

func (x *exchange) run(ctx context.Context, tools []Tool) (Reply, error) {
	ctx, cancel := context.WithTimeout(ctx, x.client.Timeout)
	defer cancel()
	config := openai.DefaultConfig(x.client.APIKey)
	config.BaseURL, config.HTTPClient = strings.TrimRight(x.client.BaseURL, "/"), x
	resp, err := openai.NewClientWithConfig(config).CreateChatCompletion(ctx, x.client.request(x.messages, tools))
	if err != nil {
		return Reply{}, x.explain(err)
	}
	if len(resp.Choices) == 0 {
		x.mayPass = true
		return Reply{}, errors.New("the model's server sent no reply")
	}
	reply := Reply{Message: x.message(resp.Choices[0].Message), CutOff: resp.Choices[0].FinishReason == openai.FinishReasonLength}
	// Some servers leave thinking out of the completion's count, and some count nothing.
	reply.Input, reply.Output = resp.Usage.PromptTokens, max(resp.Usage.CompletionTokens, resp.Usage.TotalTokens-resp.Usage.PromptTokens)
	if reply.Input <= 0 || reply.Output < 0 {
		reply.Input, reply.Output = Tokens(x.messages, tools), Tokens([]Message{reply.Message}, nil)
	}
	if len(reply.Calls) > maxCalls {
		return reply, fmt.Errorf("the model made more than %d calls at once", maxCalls)
	}
	return reply, nil
}

func (c Client) request(messages []Message, tools []Tool) openai.ChatCompletionRequest {
	req := openai.ChatCompletionRequest{Model: c.Model, MaxTokens: c.MaxTokens, ReasoningEffort: c.ReasoningEffort} //nolint:staticcheck // most providers know only max_tokens
	refused := errors.Is(openai.NewReasoningValidator().Validate(req), openai.ErrReasoningModelMaxTokensDeprecated)
	if refused || c.TokenField == "max_completion_tokens" || (c.TokenField == "" && strings.HasPrefix(c.BaseURL, "https://api.openai.com/")) {
		req.MaxTokens, req.MaxCompletionTokens = 0, c.MaxTokens //nolint:staticcheck // as above
	}
	if c.Schema != nil {
		req.ResponseFormat = &openai.ChatCompletionResponseFormat{
			Type:       openai.ChatCompletionResponseFormatTypeJSONSchema,
			JSONSchema: &openai.ChatCompletionResponseFormatJSONSchema{Name: "plan", Schema: c.Schema, Strict: true},
		}
	}
	for _, m := range messages {
		message := openai.ChatCompletionMessage{Role: m.Role, Content: m.Content, ToolCallID: m.CallID}
		for _, call := range m.Calls {
			if !isObject(call.Arguments) { // servers parse the history, and refuse all of it for one broken call
				call.Arguments = "{}"
			}
			message.ToolCalls = append(message.ToolCalls, openai.ToolCall{
				ID: call.ID, Type: openai.ToolTypeFunction, Function: openai.FunctionCall{Name: call.Name, Arguments: call.Arguments},
			})
		}
		if message.Content == "" && len(m.Calls) == 0 {
			message.Content = "(nothing)"
		}
		req.Messages = append(req.Messages, message)
	}
	for _, tool := range tools {
		req.Tools = append(req.Tools, openai.Tool{
			Type: openai.ToolTypeFunction, Function: &openai.FunctionDefinition{Name: tool.Name, Description: tool.Description, Parameters: tool.Schema},
		})
	}
	return req
}

// explain leaves out the address, which may hold a secret.
func (x *exchange) explain(err error) error {
	var (
		network  *url.Error
		odd      *openai.RequestError
		standard *openai.APIError
	)
	detail := err.Error()
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return errors.New("the model did not answer in time")
	case errors.As(err, &network):
		return fmt.Errorf("the model cannot be reached: %w", network.Err)
	case errors.As(err, &odd): // first, since it can wrap an empty APIError
		detail = string(odd.Body)
	case errors.As(err, &standard):
		detail = standard.Message
	}
	if x.status < http.StatusMultipleChoices {
		return fmt.Errorf("the model gave no usable reply: %.200s", detail)
	}
	if tooLong, _ := regexp.MatchString(`(?i)context[ _](length|size|window)|prompt is too long`, detail); tooLong {
		x.mayPass = false
		return ErrTooLong
	}
	return fmt.Errorf("the model's server answered %d: %.200s", x.status, strings.Join(strings.Fields(detail), " "))
}

// Tokens estimates the size of a request, for want of the model's own tokenizer.
func Tokens(messages []Message, tools []Tool) int {
	const messageFrame, toolFrame = 16, 72
	size := 0
	for _, m := range messages {
		size += messageFrame + len(m.Content)
		for _, call := range m.Calls {
			size += toolFrame + len(call.Arguments)
		}
		size += len(m.Echo["reasoning_content"]) + len(m.Echo["reasoning"])
	}
	for _, tool := range tools {
		size += toolFrame + len(tool.Name) + len(tool.Description) + len(tool.Schema)
	}
	return int(float64(size)/bytesPerToken) + 1
}
