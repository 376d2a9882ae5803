package agent_test

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/legacy"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/testkit"
)

// apiSpec checks requests and answers against docs/openapi.yaml.
type apiSpec struct {
	*openapi3.T
	router routers.Router
}

type specRequest = openapi3filter.RequestValidationInput

// loadedSpec needs no lock, because each test runs in a process of its own.
var loadedSpec *apiSpec

func loadSpec(t *testing.T) *apiSpec {
	t.Helper()
	if loadedSpec == nil {
		spec, err := openapi3.NewLoader().LoadFromFile(filepath.Join(testkit.RepoRoot(t), "docs/openapi.yaml"))
		must(t, err)
		router, err := legacy.NewRouter(spec) // This also validates the file.
		must(t, err)
		loadedSpec = &apiSpec{spec, router}
	}
	return loadedSpec
}

func (c *apiSpec) request(t *testing.T, method, path, body string) *specRequest {
	t.Helper()
	request, err := http.NewRequest(method, "http://brood"+path, strings.NewReader(body))
	must(t, err)
	request.Header.Set("Content-Type", "application/json")
	route, parameters, err := c.router.FindRoute(request)
	must(t, err)
	return &specRequest{
		Request: request, PathParams: parameters, Route: route,
		Options: &openapi3filter.Options{SkipSettingDefaults: true},
	}
}

// wantAnswer checks an answer against the file, and returns its body.
func (*apiSpec) wantAnswer(t *testing.T, to *specRequest, answer *http.Response, status int) string {
	t.Helper()
	body, err := io.ReadAll(answer.Body)
	must(t, err)
	input := &openapi3filter.ResponseValidationInput{
		RequestValidationInput: to, Status: answer.StatusCode, Header: answer.Header,
	}
	err = openapi3filter.ValidateResponse(t.Context(), input.SetBodyBytes(body))
	if err != nil || answer.StatusCode != status {
		t.Errorf("%s %s: status %d, want %d: %v\n%.500s",
			to.Request.Method, to.Request.URL, answer.StatusCode, status, err, body)
	}
	return string(body)
}

// exitLine checks a line of the exit stream against the file, and decodes it.
func (c *apiSpec) exitLine(t *testing.T, text string) (line agentapi.ExitLine) {
	t.Helper()
	var document any
	must(t, json.Unmarshal([]byte(text), &document))
	must(t, c.Components.Schemas["ExitLine"].Value.VisitJSON(document))
	must(t, json.Unmarshal([]byte(text), &line))
	return line
}

// callAPI sends a request with curl, and checks that the answer has this status and matches the file.
func (h *host) callAPI(uid, status int, method, path, body string) commandResult {
	h.t.Helper()
	api := loadSpec(h.t)
	input := api.request(h.t, method, path, body)
	curl := h.exec(uid, testkit.NeedProgram(h.t, "curl"), "--disable", "--silent", "--show-error", "--include",
		"--raw", "--max-time", "60", "--unix-socket", h.socket,
		"--request", method, "--data", body, "http://brood"+path).want(0)
	answer, err := http.ReadResponse(bufio.NewReader(strings.NewReader(curl.stdout)), input.Request)
	must(h.t, err)
	defer answer.Body.Close()
	return commandResult{t: h.t, stdout: api.wantAnswer(h.t, input, answer, status)}
}
