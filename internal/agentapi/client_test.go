package agentapi

import (
	"errors"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brood/brood/internal/testkit"
)

func TestSplitName(t *testing.T) {
	for name, want := range map[string]int{"a": 0, "_b-1.2:c+d": 0, "a@12": 12, strings.Repeat("x", MaxIDBytes): 0} {
		if _, serial, err := SplitName(name); err != nil || serial != want {
			t.Errorf("%q: serial %d, error %v", name, serial, err)
		}
	}
	for _, name := range []string{
		"", ".", "..", "../x", "a/b", "-a", "a b", "a\n", "a\x00", "é", "\xff", "@1", "a@", "a@0", "a@01", "a@+1", "a@1@1",
		"a@99999999999999999999", strings.Repeat("x", MaxIDBytes+1),
	} {
		if _, _, err := SplitName(name); err == nil {
			t.Errorf("%q was accepted", name)
		}
	}
}

func TestDialKnowsAnAgent(t *testing.T) {
	dir := testkit.TempDir(t)
	if _, err := Dial(t.Context(), filepath.Join(dir, "none")); !errors.Is(err, ErrNoAgent) {
		t.Errorf("without a socket: %v", err)
	}
	for answer, want := range map[string]string{`{"api": "brood.agent/v2"}`: "same release", `<html>`: "read the answer", `{}`: "speaks"} {
		listener, err := net.Listen("unix", filepath.Join(dir, "socket"))
		if err != nil {
			t.Fatal(err)
		}
		go http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, answer) })) //nolint:errcheck // it ends by Close
		if _, err := Dial(t.Context(), listener.Addr().String()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("for the answer %s: %v", answer, err)
		}
		_ = listener.Close()
	}
}
