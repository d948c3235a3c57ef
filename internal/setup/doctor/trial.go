package doctor

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"readback/agent"
	"readback/internal/lab/eval"
)

const (
	// trialTime bounds all the sentences together.
	trialTime = 2 * time.Minute
	// quickEnough is the most that a person will wait for a lamp, in seconds.
	quickEnough = 10
)

// trial says a few sentences to the model, in a made-up home of virtual devices, so nothing real can move.
func trial(ctx context.Context, llm agent.LLM) []Finding {
	ctx, cancel := context.WithTimeout(ctx, trialTime)
	defer cancel()
	llm.Reviewer = nil
	cases, style := eval.Probe(), cmp.Or(llm.Style, agent.StyleTools)
	report, err := eval.Run(ctx, cases, eval.Options{Engine: agent.Model, LLM: llm, Transport: http.DefaultTransport, Impatient: true})
	switch {
	case err != nil && ctx.Err() == nil:
		return []Finding{{Warn, "model style", "it cannot be tried: " + err.Error(), "check that the temporary directory can be written"}}
	case err != nil:
		message := fmt.Sprintf("it got through %d of %d sentences in %s", report.Total.Cases, len(cases), trialTime)
		return []Finding{{Warn, "model speed", message, faster(style)}}
	case report.Model == nil:
		return nil
	case report.Model.Errors > 0 && strings.Contains(firstError(report), "answered 404"):
		return []Finding{{Fail, "model", "nothing answers there: " + firstError(report), "correct llm.base_url, which usually ends in /v1, and llm.model"}}
	case report.Model.Errors > 0:
		return []Finding{{Warn, "model style", fmt.Sprintf("in the style %s it gave no usable reply: %s", style, firstError(report)), otherStyle(style)}}
	}
	return []Finding{understanding(report, style), speed(*report.Model, style)}
}

func firstError(report eval.Report) string {
	for _, miss := range report.Misses {
		if miss.Error != "" {
			return miss.Error
		}
	}
	return ""
}

func understanding(report eval.Report, style agent.Style) Finding {
	total := report.Total
	message := fmt.Sprintf("in the style %s it got %d of %d trial sentences right, and did something wrong in %d", style, total.Right, total.Cases, total.WrongActions)
	if total.WrongActions > 0 || total.Right < total.Cases-1 {
		return Finding{Warn, "model style", message, otherStyle(style)}
	}
	return Finding{OK, "model style", message, ""}
}

func speed(use eval.ModelUse, style agent.Style) Finding {
	message := fmt.Sprintf("a sentence takes %.1f s; the first took %.1f s", use.Median, use.First)
	if use.Median > quickEnough {
		return Finding{Warn, "model speed", message, faster(style)}
	}
	return Finding{OK, "model speed", message, ""}
}

func otherStyle(style agent.Style) string {
	if style == agent.StyleTools {
		return "set llm.style to plan, which suits a small model, or choose a larger one"
	}
	return "use a server that holds a model to a JSON schema, such as llama.cpp or Ollama, with its thinking off; or choose a larger model"
}

func faster(style agent.Style) string {
	if style == agent.StyleTools {
		return "set llm.style to plan, which asks once and briefly"
	}
	return "choose a smaller model, or run it on a faster machine"
}
