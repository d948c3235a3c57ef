package scenario

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"

	"readback/internal/hub"
)

// completion is an answer of OpenAI's chat API, as far as a script needs it.
type completion struct {
	Choices []choice `json:"choices"`
}

type choice struct {
	Message struct {
		Role      string     `json:"role"`
		Content   string     `json:"content"`
		ToolCalls []toolCall `json:"tool_calls,omitempty"`
	} `json:"message"`
	FinishReason string `json:"finish_reason"`
}

type toolCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
}

func encodeReplies(replies []ModelReply) ([][]byte, error) {
	var bodies [][]byte
	for i, reply := range replies {
		if reply.Call == "" && (reply.Text == "" || reply.With != nil) {
			return nil, errors.New("a model's reply is a call, with its arguments under with, or a text")
		}
		c := choice{FinishReason: "stop"}
		c.Message.Role, c.Message.Content = "assistant", reply.Text
		if reply.Call != "" {
			arguments, err := reply.arguments()
			if err != nil {
				return nil, fmt.Errorf("with must have the arguments of %.40s by name: %w", reply.Call, err)
			}
			call := toolCall{ID: fmt.Sprint("call_", i+1), Type: "function"}
			call.Function.Name, call.Function.Arguments = reply.Call, string(arguments)
			c.Message.ToolCalls, c.FinishReason = []toolCall{call}, "tool_calls"
		}
		body, err := json.Marshal(completion{[]choice{c}})
		if err != nil {
			return nil, err
		}
		bodies = append(bodies, body)
	}
	return bodies, nil
}

// arguments are passed on as they are, since a script may play a model that gets them wrong.
func (reply ModelReply) arguments() ([]byte, error) {
	arguments := map[string]any{}
	if reply.With != nil {
		if err := reply.With.Decode(&arguments); err != nil {
			return nil, err
		}
	}
	return json.Marshal(arguments)
}

// scriptedModel answers in memory. Its last reply is repeated, as by a model that will not be told.
type scriptedModel struct {
	mu      sync.Mutex
	replies [][]byte
}

func (m *scriptedModel) attach(opts *hub.Options) {
	opts.ModelTransport = m
	llm := &opts.Config.LLM
	llm.BaseURL, llm.Model, llm.APIKey, llm.Reviewer = "http://model.invalid/v1", "scripted", "", nil
}

func (m *scriptedModel) script(replies [][]byte) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.replies = replies
}

// RoundTrip implements http.RoundTripper.
func (m *scriptedModel) RoundTrip(req *http.Request) (*http.Response, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	status, body := http.StatusBadRequest, []byte(`{"error": {"message": "this step scripts no reply of the model"}}`)
	if len(m.replies) > 0 {
		status, body = http.StatusOK, m.replies[0]
	}
	if len(m.replies) > 1 {
		m.replies = m.replies[1:]
	}
	return &http.Response{
		StatusCode: status, Status: http.StatusText(status), Request: req,
		Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(bytes.NewReader(body)),
	}, req.Body.Close()
}
