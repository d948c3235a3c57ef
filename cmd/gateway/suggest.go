package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"readback/devices"
	"readback/internal/client"
	"readback/internal/config/yamlfile"
)

// withSuggestion turns "not found" into the name that was probably meant. It asks only after a failure, so it delays no write.
func withSuggestion(ctx context.Context, c *client.Client, err error, ids []string, areas ...string) error {
	var refused *client.Error
	if errors.As(err, &refused) && refused.Status == http.StatusNotFound {
		if typo := findTypo(ctx, c, ids, areas); typo != "" {
			return &client.Error{Status: refused.Status, Message: typo}
		}
	}
	return err
}

// findTypo describes the first id or area that the caller cannot see. It is empty if there is none, or no way to tell.
func findTypo(ctx context.Context, c *client.Client, ids, areas []string) string {
	statuses, err := client.Get[[]devices.Status](ctx, c, "/v1/devices")
	if err != nil || len(statuses) == 0 {
		return ""
	}
	var knownIDs, knownAreas []string
	for _, s := range statuses {
		if knownIDs = append(knownIDs, s.ID); s.Area != "" && !slices.Contains(knownAreas, s.Area) {
			knownAreas = append(knownAreas, s.Area)
		}
	}
	for _, id := range ids {
		if !slices.Contains(knownIDs, id) {
			return fmt.Sprintf("there is no device %.60q; %s", id, yamlfile.Suggest(id, knownIDs))
		}
	}
	for _, area := range areas {
		if area != "" && !slices.ContainsFunc(knownAreas, func(known string) bool { return strings.EqualFold(known, area) }) {
			return fmt.Sprintf("no device is in the area %.60q; %s", area, yamlfile.Suggest(area, knownAreas))
		}
	}
	return ""
}
