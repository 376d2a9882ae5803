package process

import (
	"testing"
	"time"
)

func FuzzParseUptime(f *testing.F) {
	if got := parseUptime("350735.47 234388.90\n"); got != 350735470*time.Millisecond {
		f.Fatalf("got %v", got)
	}
	for _, seed := range []string{"350735.47 234388.90\n", "-1 0", "1h1 0", "99999999999999999999 0", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		if got := parseUptime(content); got < 0 {
			t.Errorf("got %v", got)
		}
	})
}
