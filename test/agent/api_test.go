package agent_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3filter"

	"github.com/brood/brood/internal/agent"
	"github.com/brood/brood/internal/agent/store"
	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/testkit"
)

// startInProcess runs the agent in the test's process, where the race detector can check it.
func (h *host) startInProcess() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error)
	go func() {
		done <- agent.Run(ctx, agent.Options{
			Socket: h.socket, StateDir: h.state, MaxJobs: agent.DefaultMaxJobs, MetricsAddr: metricsAddr,
			Retention: store.Retention{Age: time.Hour, Bytes: 1 << 30, Reports: 1000},
		})
	}()
	testkit.Eventually(h.t, "the agent", func() bool {
		_, err := agentapi.Dial(ctx, h.socket)
		return err == nil
	})
	return func() {
		cancel()
		must(h.t, <-done)
	}
}

func (h *host) openExits() *bufio.Scanner {
	answer, err := socketClient(h.socket).Get("http://brood/v1/exits")
	must(h.t, err)
	h.t.Cleanup(func() { _ = answer.Body.Close() })
	return bufio.NewScanner(answer.Body)
}

func TestTheServerMatchesItsOpenAPIFile(t *testing.T) {
	isolate(t, func(h *host) {
		api := loadSpec(t)
		stop := h.startInProcess()
		exits := h.openExits()

		called := map[string]bool{"streamExits": true}
		call := func(status int, method, path, body string) {
			t.Helper()
			input := api.request(t, method, path, body)
			if err := openapi3filter.ValidateRequest(t.Context(), input); (err != nil) != (status == http.StatusBadRequest) {
				t.Errorf("%s %s %s: the OpenAPI file says %v, and the status should be %d", method, path, body, err, status)
			}
			answer, err := socketClient(h.socket).Do(input.Request)
			must(t, err)
			defer answer.Body.Close()
			api.wantAnswer(t, input, answer, status)
			called[input.Route.Operation.OperationID] = true
		}

		adopt := fmt.Sprintf(`{"id": "a", "root": {"pid": %d},
			"max_processes": 50, "full_argv": true, "ci": {"system": "test"}}`, os.Getpid())
		call(200, "GET", "/v1/status", "")
		call(201, "POST", "/v1/jobs", adopt)
		call(409, "POST", "/v1/jobs", adopt)
		h.shell(alice, "sleep 600 & kill -TERM $$")
		call(200, "GET", "/v1/jobs/a", "")
		call(200, "GET", "/v1/jobs/a?brief=true", "")
		call(200, "GET", "/v1/jobs/a/memory?at_least=1", "")
		call(400, "GET", "/v1/jobs/a/memory?at_least=1G", "")
		call(200, "GET", "/v1/jobs/a/memory/lower?at_least=1", "")
		call(200, "GET", "/v1/processes", "")
		call(409, "DELETE", "/v1/jobs/a", "")
		call(204, "POST", "/v1/jobs/a/settle", `{"grace_ms": 1.5}`)
		call(200, "POST", "/v1/jobs/a@1/stop?user=0", `{"keep": ["sleep"], "excuse": [1]}`)
		call(409, "GET", "/v1/jobs/a/memory", "")
		call(200, "GET", "/v1/jobs/a/survivors?keep=sleep", "")
		call(201, "POST", "/v1/jobs", fmt.Sprintf(`{"id": "b", "thread": %d}`, os.Getpid()))
		call(200, "GET", "/v1/jobs", "")
		call(204, "DELETE", "/v1/jobs/b", "")
		call(404, "GET", "/v1/jobs/b", "")
		for _, body := range []string{
			``, `{`, `[]`, `{}`, `{"thread": -1}`, `{"root": {"pid": 0}}`, `{"root": {"pid": 1}, "thread": 1}`,
			`{"root": {"pid": 1}, "id": "../x"}`, `{"root": {"pid": 1}, "what": 1}`,
			`{"root": {"pid": 1}, "max_processes": -1}`,
		} {
			call(400, "POST", "/v1/jobs", body)
		}
		call(400, "POST", "/v1/jobs/a/stop", `{"grace_ms": 1e300}`)
		call(400, "GET", "/v1/jobs/a@0", "")
		call(400, "GET", "/v1/jobs?user=-1", "")
		for path, item := range api.Paths.Map() {
			for method, operation := range item.Operations() {
				if !called[operation.OperationID] {
					t.Errorf("%s %s was not tried", method, path)
				}
			}
		}

		stop()
		var lines []string
		for exits.Scan() {
			api.exitLine(t, exits.Text())
			lines = append(lines, exits.Text())
		}
		hasExit := strings.Contains(strings.Join(lines, ""), `"signal":15`)
		if len(lines) < 2 || !hasExit || !strings.Contains(lines[len(lines)-1], "stopping") {
			t.Errorf("the stream should have the shell's end, and then a notice: %q", lines)
		}
	})
}

func TestBadClientsHurtOnlyTheirUser(t *testing.T) {
	isolate(t, func(h *host) {
		defer h.startInProcess()()
		send := func(request string) net.Conn {
			conn, err := net.Dial("unix", h.socket)
			must(t, err)
			t.Cleanup(func() { _ = conn.Close() })
			must(t, conn.SetDeadline(time.Now().Add(testkit.Timeout)))
			_, _ = io.WriteString(conn, request) // The agent may hang up first.
			return conn
		}
		wantAnswer := func(conn net.Conn, status string) {
			t.Helper()
			if line, err := bufio.NewReader(conn).ReadString('\n'); !strings.Contains(line, status) {
				t.Errorf("got %q (%v), want %s", line, err, status)
			}
		}
		const post, end = "POST /v1/jobs HTTP/1.1\r\nHost: b\r\n", " HTTP/1.1\r\nHost: b\r\n\r\n"
		for request, status := range map[string]string{
			"\x00\xff garbage\r\n\r\n":                "400",
			"GET /v1/jobs/..%2Fx" + end:               "400",
			"GET /v2" + end:                           "404",
			"POST " + agentapi.QuitPath + end:         "404",
			"PUT /v1/jobs" + end:                      "405",
			post + "Content-Length: 99999999\r\n\r\n": "413",
			post + "Transfer-Encoding: chunked\r\n\r\n20000\r\n" + strings.Repeat(" ", 0x20000): "413",
			post + "X: " + strings.Repeat("x", 64<<10):                                          "431",
		} {
			wantAnswer(send(request), status)
		}
		for range 4 {
			h.openExits()
		}
		wantAnswer(send("GET /v1/exits"+end), "429")

		halfSent, silent := send(post+"Content-Length: 9\r\n\r\n{"), send("")
		for range 256 + 128 {
			send("")
		}
		_, err := agentapi.Dial(t.Context(), h.socket)
		if err == nil || !strings.Contains(err.Error(), "too many connections") {
			t.Errorf("one connection more got %v", err)
		}
		h.brood(alice, "run", "--require-complete", "true").want(0)
		wantAnswer(halfSent, "400")
		if _, err := io.ReadAll(silent); err != nil {
			t.Errorf("a silent client was not dropped: %v", err)
		}
	})
}

func TestASlowReaderIsDropped(t *testing.T) {
	withAgent(t, func(h *host) {
		exits := h.openExits()
		// This many exits overflow the agent's backlog, the batch that it is writing, and the socket's buffer.
		const forks = 30_000
		storm := h.newRun(alice, []string{"--max-processes=100"}, testkit.Scenario(t), "storm", fmt.Sprint(forks))
		result := storm.Start().Wait()
		if !result.Evidence.Complete || result.Totals.Processes < forks {
			t.Errorf("the slow reader made tracking incomplete:\n%s", result.Stderr)
		}
		var last agentapi.ExitLine
		for exits.Scan() {
			must(t, json.Unmarshal(exits.Bytes(), &last))
		}
		if !strings.Contains(last.Notice, "dropped") || exits.Err() != nil {
			t.Errorf("the stream ended with %+v and %v", last, exits.Err())
		}
	})
}

func TestAPathIsTakenLiterally(t *testing.T) {
	withAgent(t, func(h *host) {
		h.finish(h.request(alice, "GET", "/v1/jobs/../status", "")).want(0, "404", "no such path")
	})
}
