package doctor

import (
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

func (e *exam) models(ctx context.Context) []Finding {
	llm := e.Config.LLM
	if llm.BaseURL == "" {
		return []Finding{{Note, "model", "none is configured, so only sentences that the grammar knows are understood", ""}}
	}
	findings := []Finding{model(ctx, "llm", llm.Endpoint)}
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
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimRight(endpoint.BaseURL, "/")+"/models", nil)
	if err != nil {
		return Finding{Fail, "model", "its address is malformed", checkURL}
	}
	if endpoint.APIKey != "" {
		req.Header.Set("Authorization", "Bearer "+endpoint.APIKey)
	}
	host := req.URL.Host
	client := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	resp, err := client.Do(req)
	if err != nil {
		if failure := (*url.Error)(nil); errors.As(err, &failure) {
			err = failure.Err
		}
		return Finding{Fail, "model", fmt.Sprintf("%s does not answer: %v", host, err), checkURL}
	}
	defer func() { _ = resp.Body.Close() }()
	var list struct{ Data []struct{ ID string } }
	switch {
	case resp.StatusCode == http.StatusUnauthorized || resp.StatusCode == http.StatusForbidden:
		return Finding{Fail, "model", host + " refuses the key", "correct " + section + ".api_key"}
	case resp.StatusCode != http.StatusOK || json.NewDecoder(io.LimitReader(resp.Body, 8<<20)).Decode(&list) != nil:
		return Finding{Warn, "model", fmt.Sprintf("%s gives no list of models (HTTP %d)", host, resp.StatusCode), checkURL}
	}
	var names []string
	for _, m := range list.Data {
		if m.ID == endpoint.Model || m.ID == endpoint.Model+":latest" {
			return Finding{OK, "model", host + " serves " + endpoint.Model, ""}
		}
		names = append(names, m.ID)
	}
	return Finding{Warn, "model", fmt.Sprintf("%s does not list %s", host, endpoint.Model),
		fmt.Sprintf("install it, or set %s.model to one of: %.300s", section, strings.Join(names, ", "))}
}
