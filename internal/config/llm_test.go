package config_test

import (
	"strings"
	"testing"

	"readback/internal/config"
)

func parseLLM(section string) (*config.Config, error) {
	return config.Parse("gateway.yaml", []byte("devices: [{id: a, kind: light, driver: {type: virtual}}]\nllm: {"+section+"}"), config.Options{})
}

func TestMistakesInTheLLMSection(t *testing.T) {
	const good = `base_url: "http://127.0.0.1/v1", model: m, `
	for section, want := range map[string]string{
		`model: m`: "base_url must begin", `base_url: "http://127.0.0.1"`: "must name the model",
		good + `api_key: "top secret"`: "has a space", good + `money_per_day: 1`: "needs the price",
		good + `budget: {turns: -1}`: "negative", good + `token_field: limit`: "max_completion_tokens",
		good + `context_tokens: 100`: "at least", good + `reviewer: {base_url: "ftp://x", model: r}`: "base_url must begin",
	} {
		if _, err := parseLLM(section); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v, want %q", section, err, want)
		}
	}
}

func TestTheReviewerGetsTheKeyOnlyAtTheSameAddress(t *testing.T) {
	for reviewer, want := range map[string]string{`{}`: "key", `{base_url: "http://127.0.0.2/v1", model: r}`: ""} {
		cfg, err := parseLLM(`base_url: "http://127.0.0.1/v1", model: m, api_key: key, reviewer: ` + reviewer)
		if err != nil || cfg.LLM.Reviewer.APIKey != want {
			t.Errorf("reviewer %s: %v, %+v", reviewer, err, cfg)
		}
	}
}
