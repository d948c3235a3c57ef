//go:build !race

package scenario_test

import "testing"

// Under the race detector a week of 50 devices takes far too long, so "make test" runs it apart.
func TestAWinterWeek(t *testing.T) { runFiles(t, "../../../configs/townhouse/winter.yaml") }
