package run_test

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

func TestTheVersionFlagAndCommandAgree(t *testing.T) {
	t.Parallel()
	flag, err := testkit.Command(t, testkit.Brood(t), "--version").Output()
	must(t, err)
	command, err := testkit.Command(t, testkit.Brood(t), "version").Output()
	must(t, err)
	if string(flag) != string(command) || !strings.HasPrefix(string(flag), "brood ") {
		t.Errorf("--version prints %q, and version %q", flag, command)
	}
}

func TestAnAgentOfAnotherVersionIsNamedOnceAndPassedOver(t *testing.T) {
	t.Parallel()
	testkit.NeedRoot(t)
	for api, advice := range map[string]string{
		"brood.agent/v1":  "upgrade the agent",
		"brood.agent/v10": "upgrade this brood",
		"":                "is no brood agent",
	} {
		env := []string{"BROOD_SOCKET=" + serveStatus(t, api)}
		for uid, source := range map[int]string{0: "bpf", testkit.PlainUser: "procfs"} {
			r := broodtest.Run(t, broodtest.Options{UID: uid, Env: env, Flags: []string{"--stop-at", "1G"}}, "true")
			if r.Source != source || strings.Count(r.Stderr, advice) != 1 {
				t.Errorf("%q: want the source %s, and %q once:\n%s", api, source, advice, r.Stderr)
			}
		}
		start := testkit.Command(t, testkit.Brood(t), "job", "start", "--id", "a")
		start.Env = env
		said, err := start.CombinedOutput()
		if err == nil || !strings.Contains(string(said), advice) {
			t.Errorf("%q: job start gives %v:\n%s", api, err, said)
		}
	}
}

// serveStatus returns the socket of a server that only says which API it speaks.
func serveStatus(t *testing.T, api string) string {
	socket := filepath.Join(testkit.TempDir(t), "agent.sock")
	listener, err := net.Listen("unix", socket)
	must(t, err)
	must(t, os.Chmod(socket, 0o666))
	handler := func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/v1/status" {
			t.Errorf("an agent that speaks %q was asked for %s", api, r.URL)
		}
		fmt.Fprintf(w, `{"api": %q}`, api)
	}
	server := &http.Server{ReadTimeout: time.Minute, Handler: http.HandlerFunc(handler)}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	return socket
}
