package topics

import "testing"

func TestMatches(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"a/b", "a/b"}: true, {"a/+", "a/b"}: true, {"a/+", "a/b/c"}: false, {"a/+", "a"}: false, {"a/+", "a/"}: true,
		{"a/#", "a"}: true, {"a/#", "a/b/c"}: true, {"#", "a"}: true, {"+/b", "a/c"}: false, {"a/b", "a/B"}: false,
	} {
		if got := Matches(pair[0], pair[1]); got != want {
			t.Errorf("%q: %v", pair, got)
		}
	}
}
