package hapbridge

import "testing"

func TestNamesAreThoseThatAppleHomeTakes(t *testing.T) {
	for name, want := range map[string]string{
		"porch_light": "porch light", "💡 Kid's lamp ☀️": "Kid's lamp", "Pump (2)": "Pump 2", "Küche & Bad.": "Küche and Bad", "客厅灯": "客厅灯", "🔥": "stove 1",
	} {
		if got := newTile(2, name, "switch", "stove_1").Name(); got != want {
			t.Errorf("%q became %q, want %q", name, got, want)
		}
	}
}
