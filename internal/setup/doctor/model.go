package doctor

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"readback/agent"
)

const maxAnswer = 8 << 20

// listedModel is an entry in a server's list of models, in any of their dialects.
type listedModel struct {
	ID, Name      string
	ContextLength int `json:"context_length"`
	MaxModelLen   int `json:"max_model_len"`
}

func (m listedModel) is(model string) bool {
	name := cmp.Or(m.ID, m.Name)
	return name == model || name == model+":latest"
}

// send follows no redirect, so that the key goes only to the configured host.
func send(ctx context.Context, e agent.Endpoint, method, url string, body io.Reader) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, url, body)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	if e.APIKey != "" {
		req.Header.Set("Authorization", "Bearer "+e.APIKey)
	}
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	return client.Do(req)
}

func (e *exam) models(ctx context.Context) []Finding {
	llm := e.Config.LLM
	if llm.BaseURL == "" {
		return []Finding{{Note, "model", "none is configured, so only sentences that the grammar knows are understood", ""}}
	}
	listing := model(ctx, "llm", llm.Endpoint)
	findings := []Finding{listing}
	if listing.Level != Fail {
		findings = append(findings, trial(ctx, llm)...) // first, since it makes the server load the model
		if llm.Style != agent.StylePlan {
			findings = append(findings, template(ctx, llm.Endpoint))
		}
		findings = append(findings, window(ctx, llm))
	}
	if llm.Reviewer != nil {
		findings = append(findings, model(ctx, "llm.reviewer", *llm.Reviewer))
	}
	return findings
}

// model asks for the list of models, which costs nothing. It shows only the host, as an address may hold a secret.
func model(ctx context.Context, section string, endpoint agent.Endpoint) Finding {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	checkURL := "start the model's server, or correct " + section + ".base_url, which usually ends in /v1"
	address, err := url.Parse(strings.TrimRight(endpoint.BaseURL, "/") + "/models")
	if err != nil {
		return Finding{Fail, "model", "its address is malformed", checkURL}
	}
	host := address.Host
	resp, err := send(ctx, endpoint, http.MethodGet, address.String(), nil)
	if err != nil {
		if failure := (*url.Error)(nil); errors.As(err, &failure) {
			err = failure.Err
		}
		return Finding{Fail, "model", fmt.Sprintf("%s does not answer: %v", host, err), checkURL}
	}
	defer func() { _ = resp.Body.Close() }()
	var list struct{ Data []listedModel }
	switch {
	case resp.StatusCode == http.StatusUnauthorized || resp.StatusCode == http.StatusForbidden:
		return Finding{Fail, "model", host + " refuses the key", "correct " + section + ".api_key"}
	case resp.StatusCode != http.StatusOK || json.NewDecoder(io.LimitReader(resp.Body, maxAnswer)).Decode(&list) != nil:
		return Finding{Warn, "model", fmt.Sprintf("%s gives no list of models (HTTP %d)", host, resp.StatusCode), checkURL}
	}
	var names []string
	for _, m := range list.Data {
		if m.is(endpoint.Model) {
			return Finding{OK, "model", host + " serves " + endpoint.Model, ""}
		}
		names = append(names, m.ID)
	}
	return Finding{Warn, "model", fmt.Sprintf("%s does not list %s", host, endpoint.Model),
		fmt.Sprintf("install it, or set %s.model to one of: %.300s", section, strings.Join(names, ", "))}
}
