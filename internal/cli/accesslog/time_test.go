package accesslog

import "testing"

func TestARememberedHourChangesNoTime(t *testing.T) {
	var h hour
	for _, stamp := range []string{
		"09/Sep/2026:12:00:00 +0000", "09/Sep/2026:12:59:59 +0000", "09/Sep/2026:12:07:31 +0000", "09/Sep/2026:12:07:31 +0530",
		"09/Sep/2026:13:07:31 +0530", "09/Sep/2026:13:60:00 +0530", "09/Sep/2026:13:00:60 +0530", "09/Sep/2026:13:0x:00 +0530",
		"31/Sep/2026:13:00:01 +0530", "31/Sep/2026:13:00:02 +0530", "2026-09-09T12:00:00.12345Z",
	} {
		if got, want := h.parse(stamp), parseTime(stamp); !got.Equal(want) {
			t.Errorf("%s is read as %v, want %v", stamp, got, want)
		}
	}
}
