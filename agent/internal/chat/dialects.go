package chat

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"

	openai "github.com/sashabaranov/go-openai"
)

const (
	maxBody = 1 << 20
	// idLength is the only one that Mistral's templates take.
	idLength = 9
	// A shorter key is a placeholder, such as "none", that may be a word of the reply.
	shortestSecret = 8
)

// Fields is a JSON object whose values are left as they are.
type Fields map[string]json.RawMessage

// echoed are the fields that a provider wants back: DeepSeek's and Ollama's thinking, and Gemini's signature.
func (f Fields) echoed() Fields {
	kept := Fields{}
	for _, name := range []string{"reasoning_content", "reasoning", "reasoning_details", "extra_content"} {
		if value := f[name]; len(value) > 0 && string(value) != "null" {
			kept[name] = value
		}
	}
	return kept
}

// each lets edit change the objects of a list. Anything that is no list of objects is left for the decoder to judge.
func (f Fields) each(name string, edit func(i int, item Fields)) {
	var list []Fields
	if json.Unmarshal(f[name], &list) != nil || len(list) == 0 {
		return
	}
	for i, item := range list {
		if item != nil {
			edit(i, item)
		}
	}
	f[name] = encode(list)
}

// in is each for one object.
func (f Fields) in(name string, edit func(Fields)) {
	var object Fields
	if json.Unmarshal(f[name], &object) == nil && object != nil {
		edit(object)
		f[name] = encode(object)
	}
}

func encode[T any](value T) json.RawMessage {
	data, _ := json.Marshal(value) // it was all decoded from JSON
	return data
}

// Do implements openai.HTTPDoer.
func (x *exchange) Do(req *http.Request) (*http.Response, error) {
	var body Fields
	if err := json.NewDecoder(req.Body).Decode(&body); err != nil {
		return nil, err
	}
	x.mendRequest(body)
	data := encode(body)
	req.Body, req.ContentLength, req.GetBody = io.NopCloser(bytes.NewReader(data)), int64(len(data)), nil
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	x.mayPass = true
	resp, err := (&http.Client{Transport: x.client.Transport, CheckRedirect: stay}).Do(req)
	if err != nil {
		return nil, err
	}
	data, err = io.ReadAll(io.LimitReader(resp.Body, maxBody+1))
	if err = errors.Join(err, resp.Body.Close()); err != nil {
		return nil, err
	}
	x.status, x.header = resp.StatusCode, resp.Header
	x.mayPass = x.status == http.StatusRequestTimeout || x.status == http.StatusTooManyRequests || x.status >= http.StatusInternalServerError
	if len(data) > maxBody {
		return nil, errors.New("it is larger than 1 MiB")
	}
	if key := x.client.APIKey; len(key) >= shortestSecret { // servers quote the key in their errors
		data = bytes.ReplaceAll(data, []byte(key), []byte("[key]"))
	}
	var answer Fields
	if json.Unmarshal(data, &answer) == nil && answer != nil && x.status == http.StatusOK {
		if failure := answer["error"]; len(failure) > 0 && string(failure) != "null" {
			x.mayPass = true
			return nil, fmt.Errorf("%s", failure)
		}
		x.mendAnswer(answer)
		data = encode(answer)
	}
	resp.Body = io.NopCloser(bytes.NewReader(data))
	return resp, nil
}

func (x *exchange) mendRequest(body Fields) {
	if x.client.Temperature != nil { // go-openai would leave out a zero
		body["temperature"] = encode(*x.client.Temperature)
	}
	body.each("messages", func(i int, message Fields) {
		if message["content"] == nil {
			message["content"] = encode("")
		}
		maps.Copy(message, x.messages[i].Echo)
		message.each("tool_calls", func(k int, call Fields) { maps.Copy(call, x.messages[i].Calls[k].Echo) })
	})
}

func (x *exchange) mendAnswer(answer Fields) {
	answer.each("choices", func(i int, choice Fields) {
		if i > 0 {
			return
		}
		choice.in("message", func(message Fields) {
			x.echo = message.echoed()
			message.each("tool_calls", func(_ int, call Fields) {
				x.callEchoes = append(x.callEchoes, call.echoed())
				call.in("function", func(function Fields) { function["arguments"] = encode(argumentsText(function["arguments"])) })
			})
		})
	})
}

// argumentsText takes arguments as a string, which is the standard, or as they are.
func argumentsText(arguments json.RawMessage) string {
	var text string
	if json.Unmarshal(arguments, &text) != nil {
		text = string(arguments)
	}
	return cmp.Or(strings.TrimSpace(text), "{}")
}

func isObject(text string) bool { return strings.HasPrefix(text, "{") && json.Valid([]byte(text)) }

// message fills the gaps that providers leave.
func (x *exchange) message(from openai.ChatCompletionMessage) Message {
	m := Message{Role: Assistant, Content: cmp.Or(from.Content, from.Refusal), Echo: x.echo}
	for _, part := range from.MultiContent {
		m.Content += part.Text
	}
	if _, after, thought := strings.Cut(m.Content, "</think>"); thought {
		m.Content = after
	}
	m.Content = strings.TrimSpace(m.Content)
	for i, call := range from.ToolCalls {
		m.Calls = append(m.Calls, Call{ID: call.ID, Name: cmp.Or(call.Function.Name, "unnamed"), Arguments: call.Function.Arguments})
		if i < len(x.callEchoes) {
			m.Calls[i].Echo = x.callEchoes[i]
		}
	}
	if len(m.Calls) == 0 {
		if m.Calls = callsInText(m.Content); len(m.Calls) > 0 {
			m.Content = ""
		}
	}
	used := map[string]bool{"": true}
	for _, earlier := range x.messages {
		used[earlier.CallID] = true
	}
	for i := range m.Calls {
		if used[m.Calls[i].ID] {
			m.Calls[i].ID = rand.Text()[:idLength]
		}
		used[m.Calls[i].ID] = true
	}
	return m
}

// callsInText finds the calls of a model whose server did not parse them.
// The text must be nothing but calls, so that a quoted one is not run.
func callsInText(text string) (calls []Call) {
	type written struct {
		Name                  string
		Arguments, Parameters json.RawMessage
	}
	bare := strings.NewReplacer("<tool_call>", " ", "</tool_call>", " ", "```json", " ", "```", " ").Replace(text)
	for decoder := json.NewDecoder(strings.NewReader(bare)); ; {
		var value json.RawMessage
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
			return calls
		} else if err != nil {
			return nil
		}
		list := make([]written, 1)
		if json.Unmarshal(value, &list[0]) != nil && json.Unmarshal(value, &list) != nil {
			return nil
		}
		for _, call := range list {
			if call.Arguments == nil {
				call.Arguments = call.Parameters
			}
			if call.Name == "" || call.Arguments == nil {
				return nil
			}
			calls = append(calls, Call{Name: call.Name, Arguments: argumentsText(call.Arguments)})
		}
	}
}
