package agent

import (
	"context"
	"encoding/json"
	"slices"

	"readback/internal/plaintext"
)

const (
	alertWentOut = "An alert went out."
	keptRecords  = 4
)

// consult runs a tool that only reads. What it finds besides the devices is kept, since an answer may rest on it.
func (j *job) consult(ctx context.Context, t tool, arguments json.RawMessage) (string, error) {
	text, err := t.run(ctx, j.task, arguments)
	if err != nil || t.Name == toolList || t.Name == toolRead {
		return text, err
	}
	record := Record{Tool: t.Name, Text: plaintext.Shorten(text, maxResultText)}
	if !slices.Contains(j.Records, record) {
		latest := j.Records[max(len(j.Records)+1-keptRecords, 0):]
		j.Records = append(slices.Clone(latest), record)
	}
	return text, nil
}

func (j *job) toolsConsulted() (names []string) {
	for _, record := range j.Records {
		if !slices.Contains(names, record.Tool) {
			names = append(names, record.Tool)
		}
	}
	return names
}
