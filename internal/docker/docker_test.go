package docker

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/track/event"
)

var id, other = strings.Repeat("ab", 32), strings.Repeat("0c", 32)

func TestParseRequest(t *testing.T) {
	const rest = " HTTP/1.1\r\nX-Registry-Auth: hunter2\r\n\r\n"
	for head, want := range map[string]Request{
		"POST /v1.45/containers/" + id + "/start" + rest:           {Action: Start, Target: id},
		"POST /containers/web/start?detachKeys=ctrl-x" + rest:      {Action: Start, Target: "web"},
		"POST http://localhost/containers/%2Fweb/start" + rest:     {Action: Start, Target: "web"},
		"POST /containers/a%20b/start" + rest:                      {Action: Start},
		"POST /containers/web/restart?t=1" + rest:                  {Action: Restart, Target: "web"},
		"POST /v1.45/exec/" + id + "/start" + rest:                 {Action: StartExec, Target: id},
		"POST /containers/create?platform=linux&name=%2Fdb" + rest: {Action: Create, Name: "db"},
		"POST /containers/create" + rest:                           {Action: Create},
		"POST /containers/create?name=db&platform=lin":             {Action: Create, Name: "db"},
		"POST /containers/create?name=datab":                       {Action: Create},
		"POST /containers/create/start" + rest:                     {Action: Start, Target: "create"},
		"POST /containers/db/rename?name=old" + rest:               {Action: Rename, Target: "db", Name: "old"},
		"POST /containers/db/kill?signal=9" + rest:                 {Action: End, Target: "db"},
		"DELETE /v1.45/containers/db?force=1" + rest:               {Action: End, Target: "db"},
		"POST /build?buildargs=hunter2&name=hunter2":               {Action: Build},
		"PRI * HTTP/2.0\r\n":                                       {Action: Build},
		"POST /containers/start/wait" + rest:                       {Action: Change},
		"POST /auth" + rest:                                        {Action: Change},
		"PUT /containers/web/start" + rest:                         {Action: Change},
		"GET /containers/json?filters=":                            {Action: Read},
		"POST /containers/web/start":                               {},
		"POST /containers/":                                        {},
		"P":                                                        {},
		"":                                                         {},
		"POST containers" + rest:                                   {},
		`{"Env":["POST /containers/web/start HTTP/1.1"]}`:          {},
	} {
		if got := ParseRequest([]byte(head)); got != want {
			t.Errorf("%q: got %+v, want %+v", head, got, want)
		}
	}
}

func TestParseResponse(t *testing.T) {
	const created = "HTTP/1.1 201 Created\r\nServer: Docker\r\n\r\n"
	for head, want := range map[string]Response{
		"HTTP/1.1 204": {Status: 204},
		"HTTP/1.0 304": {Status: 304},
		created + `{"Id":"` + id + `","Warnings":[]}`: {201, id},
		created + "58\r\n" + `{"Id":"` + id + `"`:     {201, id},
		created + `{"Id":"` + id[:40]:                 {Status: 201},
		"HTTP/1.1 2":                                  {},
	} {
		if got := ParseResponse([]byte(head)); got != want {
			t.Errorf("%q: got %+v, want %+v", head, got, want)
		}
	}
}

func TestParseTask(t *testing.T) {
	dir := "/run/containerd/io.containerd.runtime.v2.task/moby/" + id + "/"
	const create = "runc --root /run/docker --log-format json create --bundle b"
	for command, want := range map[string]Task{
		create + " --pid-file " + dir + "init.pid " + id:                               {Container: id},
		"runc exec --process /tmp/p --detach --pid-file " + dir + other + ".pid " + id: {id, true, other},
		"crun exec --pid-file /var/lib/containers/exec_pid --process p " + id:          {Container: id, IsExec: true},
		"runc start " + id:                        {},
		"docker create " + id:                     {},
		"runc create --pid-file p my-own-sandbox": {},
		"": {},
	} {
		if got, ok := ParseTask(strings.Fields(command)); got != want || ok != (want != Task{}) {
			t.Errorf("%s: got %+v, %v", command, got, ok)
		}
	}
}

func TestIDInCgroup(t *testing.T) {
	for path, want := range map[string]string{
		"/docker/" + id:                                                    id,
		"/system.slice/docker-" + id + ".scope":                            id,
		"/machine.slice/libpod-" + id + ".scope/container":                 id,
		"/../kubepods.slice/pod1.slice/cri-containerd-" + id + ".scope":    id,
		"/system.slice/docker-" + other + ".scope/docker/" + id + "/tests": id,
		"/docker/" + id + "0":                                              "",
		"/user.slice":                                                      "",
		"/":                                                                "",
	} {
		if got := IDInCgroup(path); got != want {
			t.Errorf("%s: got %q", path, got)
		}
	}
}

func TestAShortPrefixMatchesNoID(t *testing.T) {
	if Matches("ab", id, "") || Matches("", id, "") || !Matches(id[:12], id, "") || !Matches("ab", other, "ab") {
		t.Error("only a whole name, or 12 digits of an ID, may mean a container")
	}
}

func serve(t *testing.T, handler http.HandlerFunc) Client {
	testkit.ServeDocker(t, handler)
	return Local()
}

func TestStopNeverQuotesTheResponse(t *testing.T) {
	client := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasPrefix(r.RemoteAddr, event.SocketSignature) {
			t.Errorf("the client's end is named %q", r.RemoteAddr)
		}
		// The container's name is the status to respond with. Any other gets a response that is not HTTP.
		var status int
		if _, err := fmt.Sscanf(r.URL.String(), "/containers/%d/stop?t=5", &status); err == nil {
			http.Error(w, "hunter2", status)
		} else if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
			fmt.Fprintln(conn, "hunter2")
			_ = conn.Close()
		}
	})
	stop := func(id string) error { return client.Stop(t.Context(), id, 5*time.Second) }
	if err := errors.Join(stop("204"), stop("304")); err != nil {
		t.Error(err)
	}
	for id, want := range map[string]string{"404": "DOCKER_HOST", "500": "status 500", "junk": "no whole answer"} {
		if err := stop(id); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %q", id, err, want)
		}
	}
}
