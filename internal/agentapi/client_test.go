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
	longest := strings.Repeat("x", MaxIDBytes)
	for name, want := range map[string]int{"a": 0, "_b-1.2:c+d": 0, "a@12": 12, longest: 0} {
		if _, serial, err := SplitName(name); err != nil || serial != want {
			t.Errorf("%q: serial %d, error %v", name, serial, err)
		}
	}
	for _, name := range []string{
		"", ".", "..", "../x", "a/b", "-a", "a b", "a\n", "a\x00", "é", "\xff", longest + "x",
		"@1", "a@", "a@0", "a@01", "a@+1", "a@1@1", "a@99999999999999999999",
	} {
		if _, _, err := SplitName(name); err == nil {
			t.Errorf("%q was accepted", name)
		}
	}
}

func TestDialAcceptsOnlyAnAgentOfThisVersion(t *testing.T) {
	socket := filepath.Join(testkit.TempDir(t), "socket")
	if _, err := Dial(t.Context(), socket); !errors.Is(err, ErrNoAgent) {
		t.Errorf("without a socket: %v", err)
	}
	for body, wantErr := range map[string]string{
		`{"api": "` + Version + `"}`: "",
		`{"api": "brood.agent/v1"}`:  "upgrade the agent",
		`{"api": "brood.agent/v10"}`: "upgrade this brood",
		`{}`:                         "is no brood agent",
		`<html>`:                     "read the answer",
	} {
		listener, err := net.Listen("unix", socket)
		if err != nil {
			t.Fatal(err)
		}
		respond := func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }
		go func() { _ = http.Serve(listener, http.HandlerFunc(respond)) }()
		_, err = Dial(t.Context(), socket)
		if (err == nil) != (wantErr == "") || err != nil && !strings.Contains(err.Error(), wantErr) {
			t.Errorf("for the response %s: %v", body, err)
		}
		_ = listener.Close()
	}
}
