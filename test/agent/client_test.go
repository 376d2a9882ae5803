package agent_test

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

func socketClient(socket string) *http.Client {
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}
	return &http.Client{Transport: &http.Transport{DisableKeepAlives: true, DialContext: dial}}
}

// requestHelper prints the status and body of the answer to METHOD PATH BODY.
func requestHelper(args []string) error {
	request, err := http.NewRequest(args[0], "http://brood"+args[1], strings.NewReader(args[2]))
	if err != nil {
		return err
	}
	answer, err := socketClient(os.Getenv("BROOD_SOCKET")).Do(request)
	if err != nil {
		return err
	}
	defer answer.Body.Close()
	fmt.Fprintln(os.Stderr, answer.Status)
	_, err = io.Copy(os.Stdout, answer.Body)
	return err
}

func (h *host) request(uid int, method, path, body string) *exec.Cmd {
	return h.command(uid, broodtest.Helper(h.t, "request", method, path, body)...)
}

// streamExits opens the exit stream, and returns a function that gives its complete lines so far.
func (h *host) streamExits(uid int) (lines func() string) {
	h.t.Helper()
	file, err := os.CreateTemp(h.dir, "exits")
	must(h.t, err)
	defer file.Close()
	reader := h.request(uid, "GET", "/v1/exits", "")
	reader.Stdout, reader.Stderr = file, file
	h.launch(reader)
	read := func() (string, bool) {
		data, _ := os.ReadFile(file.Name())
		return strings.CutPrefix(string(data[:bytes.LastIndexByte(data, '\n')+1]), "200 OK\n")
	}
	testkit.Eventually(h.t, "the stream", func() bool {
		_, begun := read()
		return begun
	})
	return func() string {
		lines, _ := read()
		return lines
	}
}

// metrics scrapes the agent. A sample's key is its name with its labels.
func (h *host) metrics() map[string]float64 {
	h.t.Helper()
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	answer, err := client.Get("http://" + metricsAddr + "/metrics")
	must(h.t, err)
	defer answer.Body.Close()
	samples := map[string]float64{}
	for lines := bufio.NewScanner(answer.Body); lines.Scan(); {
		if line := lines.Text(); !strings.HasPrefix(line, "#") {
			space := strings.LastIndex(line, " ")
			samples[line[:space]], err = strconv.ParseFloat(line[space+1:], 64)
			must(h.t, err)
		}
	}
	return samples
}
