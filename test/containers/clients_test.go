//go:build guest

package containers

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

const mib = 1 << 20

func init() {
	helpers["crowd"], helpers["pieces"] = crowdHelper, piecesHelper
}

// api is a client like those of Testcontainers: it keeps its connections, and is not called docker.
var api = &http.Client{Transport: &http.Transport{DialContext: dialDocker}}

func dialDocker(ctx context.Context, _, _ string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "unix", dockerSocket)
}

// post returns the ID in the answer, if it has one.
func post(path string, body any) (string, error) {
	content, _ := json.Marshal(body)
	if body == nil {
		content = nil
	}
	answer, err := api.Post("http://docker"+path, "application/json", strings.NewReader(string(content)))
	if err != nil {
		return "", err
	}
	defer answer.Body.Close()
	content, _ = io.ReadAll(answer.Body)
	if answer.StatusCode >= http.StatusBadRequest {
		return "", fmt.Errorf("%s: %s: %s", path, answer.Status, content)
	}
	var created struct{ ID string }
	_ = json.Unmarshal(content, &created)
	return created.ID, nil
}

func create(name string, command ...string) (string, error) {
	return post("/containers/create?name="+name, map[string]any{"Image": image, "Cmd": command})
}

func created(t testing.TB, name string, command ...string) string {
	t.Helper()
	id, err := create(name, command...)
	check(t, err)
	return id
}

// bystander returns a running container of no job's.
func bystander(t testing.TB, name string) string {
	t.Helper()
	id := created(t, name, "sleep", "600")
	_, err := post("/containers/"+id+"/start", nil)
	check(t, err)
	return id
}

func isRunning(t testing.TB, id string) bool {
	t.Helper()
	answer, err := api.Get("http://docker/containers/" + id + "/json")
	check(t, err)
	defer answer.Body.Close()
	var container struct{ State struct{ Running bool } }
	check(t, json.NewDecoder(answer.Body).Decode(&container))
	return container.State.Running
}

// crowdHelper creates containers that exit with each of the codes, and prints each ID with its code.
// Once its input ends, it starts them all at once, by IDs and by names in turn.
func crowdHelper(codes []string) error {
	var targets []string
	for i, code := range codes {
		id, err := create("exits-"+code, "sh", "-c", "exit "+code)
		if err != nil {
			return err
		}
		fmt.Println(id, code)
		targets = append(targets, []string{id, "exits-" + code}[i%2])
	}
	_, _ = io.Copy(io.Discard, os.Stdin)
	errs := make([]error, len(targets))
	var running sync.WaitGroup
	for i, target := range targets {
		running.Go(func() {
			if _, errs[i] = post("/containers/"+target+"/start", nil); errs[i] == nil {
				_, errs[i] = post("/containers/"+target+"/wait", nil)
			}
		})
	}
	running.Wait()
	return errors.Join(errs...)
}

// piecesHelper sends Docker each argument in a write of its own, and prints the answers.
func piecesHelper(pieces []string) error {
	conn, err := net.Dial("unix", dockerSocket)
	for _, piece := range pieces {
		if err == nil {
			_, err = io.WriteString(conn, piece)
			time.Sleep(50 * time.Millisecond)
		}
	}
	if err == nil {
		_, err = io.Copy(os.Stdout, conn)
	}
	return err
}

const curl = "curl --silent --show-error --unix-socket " + dockerSocket

// newJob prepares a script, with a gate that only uncounted work can leave unproven.
// It uses the agent if that runs.
func newJob(t testing.TB, script string, flags ...string) *broodtest.Job {
	t.Helper()
	flags = append([]string{"--source", "bpf", "--max-memory", "2G", "--allow-unproven", "--grace", "0"}, flags...)
	options := broodtest.Options{Flags: flags, Env: []string{"BROOD_SOCKET=" + agentSocket}}
	return broodtest.New(t, options, "bash", "-ec", script)
}

func runJob(t testing.TB, script string, flags ...string) broodtest.Result {
	t.Helper()
	return succeeded(t, newJob(t, script, flags...).Start().Wait())
}

func succeeded(t testing.TB, result broodtest.Result) broodtest.Result {
	t.Helper()
	if result.Status != 0 {
		t.Fatalf("status %d\n%s", result.Status, result.Stderr)
	}
	return result
}

// wantCounted needs a report that lacks nothing, and has these containers and no other. It returns them in that order.
func wantCounted(t testing.TB, result broodtest.Result, ids ...string) (containers []report.Container) {
	t.Helper()
	if !result.Evidence.Complete || len(result.Warnings) > 0 || len(result.Job.DaemonClients) > 0 ||
		result.Job.ContainerTracking != report.Followed {
		t.Errorf("the report lacks something:\n%s", result.Stderr)
	}
	for _, id := range ids {
		if i := slices.IndexFunc(result.Containers, func(c report.Container) bool { return c.ID == id }); i >= 0 {
			containers = append(containers, result.Containers[i])
		}
	}
	if len(containers) != len(ids) || len(result.Containers) != len(ids) {
		t.Fatalf("got the containers %+v, want %v\n%s", result.Containers, ids, result.Stderr)
	}
	for _, p := range result.Processes {
		if p.Container != "" && !slices.Contains(ids, p.Container) {
			t.Errorf("%s is a member, and in the container %s", p.TitleWithPID(), p.Container)
		}
	}
	return containers
}

func membersIn(r *report.Report, id string) []report.Process {
	return slices.DeleteFunc(slices.Clone(r.Processes), func(p report.Process) bool { return p.Container != id })
}

// wantExit needs a container whose only process hangs from a client of that name, and has exited with the code.
func wantExit(t testing.TB, r *report.Report, c report.Container, client string, code int) {
	t.Helper()
	members := membersIn(r, c.ID)
	if len(members) != 1 || c.Processes != 1 || c.Leaked {
		t.Fatalf("got %+v with %d members, want one that has ended", c, len(members))
	}
	first := members[0]
	if first.Exit == nil || first.Exit.Code == nil || *first.Exit.Code != code {
		t.Errorf("%s in %s %s, want it to exit %d", first.TitleWithPID(), c.Title(), first.Fate(), code)
	}
	if got := r.Index().Process(c.Client).Name; got != client || *first.Parent != c.Client || !first.ParentInferred {
		t.Errorf("%s hangs from %s, and its client is %s (%s); want %s", c.Title(), *first.Parent, c.Client, got, client)
	}
}

func TestEveryClient(t *testing.T) {
	useDocker(t)
	older := created(t, "older", "sh", "-c", "exit 3")
	short := created(t, "short", "sh", "-c", "exit 4")
	entered := bystander(t, "entered")
	compose := filepath.Join(t.TempDir(), "compose.yaml")
	const suite = `{name: suite, services: {db: {image: test, network_mode: none, command: sh -c "exit 6"}}}`
	check(t, os.WriteFile(compose, []byte(suite), 0o644))
	result := runJob(t, `
		docker run --name run test sh -c 'exit 2' || true
		docker start --attach older || true
		`+curl+` -X POST http://d/v1.41/containers/`+short[:12]+`/start
		`+curl+` -X POST http://d/containers/short/wait >/dev/null
		echo 'POST /containers/older/start HTTP/1.1' | docker exec --interactive entered sh -c 'read line; exit 5' || true
		docker compose --file `+compose+` up >&2`)

	ids := strings.Fields(docker(t, "inspect", "--format", "{{.Id}}", "run", "suite-db-1"))
	names := []string{"run", "older", "short", "entered", "suite-db-1"}
	clients := []string{"docker", "docker", "curl", "docker", "docker-compose"}
	for i, c := range wantCounted(t, result, ids[0], older, short, entered, ids[1]) {
		wantExit(t, result.Report, c, clients[i], i+2)
		if c.Name == nil || *c.Name != names[i] || c.Started != (c.ID != entered) || c.Engine != report.Docker {
			t.Errorf("%s: got %+v", names[i], c)
		}
	}
}

func TestAnyClientIsADoubtWhereContainersAreNotCounted(t *testing.T) {
	useDocker(t)
	uncounted := func(code int, flag, warning string) broodtest.Result {
		options := broodtest.Options{
			Flags: []string{"--max-memory", "1G", flag}, Env: []string{"BROOD_SOCKET=" + agentSocket},
		}
		result := broodtest.New(t, options, broodtest.Helper(t, "crowd", strconv.Itoa(code))...).Start().Wait()
		if wantUncounted(t, result, warning); result.Status != 123 {
			t.Errorf("%s: status %d", flag, result.Status)
		}
		return result
	}
	uncounted(2, "--source=procfs", "a container began on this host")
	for i, withAgent := range []bool{false, true} {
		if withAgent {
			startAgent(t)
		}
		result := uncounted(i, "--containers=false",
			"helper connected to Docker: the containers that it started are not counted; drop --containers=false")
		if result.Containers != nil || (result.Job.ID != "") != withAgent {
			t.Errorf("job %q has the containers %v", result.Job.ID, result.Containers)
		}
	}
}

// The names of containers that are older than the job are in none of its requests' answers.
func TestOlderContainersAreStartedByNameAtOnce(t *testing.T) {
	useDocker(t)
	for _, via := range []string{"direct", "agent"} {
		one, two := created(t, via+"-1", "sh", "-c", "exit 1"), created(t, via+"-2", "sh", "-c", "exit 2")
		kept, other := created(t, via+"-kept", willing...), created(t, via+"-other", willing...)
		if via == "agent" {
			startAgent(t) // It is started now, so that it has not seen the names.
		}
		atOnce := curl + " --parallel --parallel-immediate --no-progress-meter -X POST -o /dev/null -o /dev/null "
		job := newJob(t, start(kept)+"echo go\n"+atOnce+"'http://d/containers/"+via+"-{1,2}/start'\n"+
			atOnce+"'http://d/containers/"+via+"-{1,2}/wait'", "--keep", via+"-kept", "--stop-containers").Start()
		testkit.Eventually(t, "the job's first start", func() bool { return job.Stdout() != "" })
		_, err := post("/containers/"+via+"-other/start", nil)
		check(t, err)

		result := succeeded(t, job.Wait())
		containers := wantCounted(t, result, one, two, kept)
		wantExit(t, result.Report, containers[0], "curl", 1)
		wantExit(t, result.Report, containers[1], "curl", 2)
		if !containers[2].Kept || !isRunning(t, kept) || !isRunning(t, other) {
			t.Errorf("%s: a container was stopped, or is not kept by its name:\n%s", via, result.Stderr)
		}
	}
}

func wantUncounted(t testing.TB, result broodtest.Result, warning string) {
	t.Helper()
	if result.Job.ContainerTracking == report.Followed {
		t.Error("the report says that all containers were followed")
	}
	if len(result.Containers) > 0 || result.Gates[0].Verdict != report.Unproven ||
		!strings.Contains(strings.Join(result.Warnings, "\n"), warning) {
		t.Errorf("want no container, an unproven gate and the warning %q:\n%s", warning, result.Stderr)
	}
}
