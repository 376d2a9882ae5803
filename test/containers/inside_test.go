//go:build guest

package containers

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

// contained starts a container without privilege that runs a script, and returns its ID.
func contained(t testing.TB, uid int, script string, flags ...string) string {
	t.Helper()
	return docker(t, slices.Concat([]string{"run", "--detach"}, unprivileged(uid), flags,
		[]string{image, "sh", "-c", script})...)
}

func parseReport(t testing.TB, text string) *report.Report {
	t.Helper()
	r, err := report.Read(strings.NewReader(text))
	check(t, err)
	return r
}

func parseJobs(t testing.TB, text string) []agentapi.Job {
	t.Helper()
	var list agentapi.JobList
	check(t, json.Unmarshal([]byte(text), &list))
	return list.Jobs
}

// awaitJob returns a container's job once the host's root lists it in that state.
func awaitJob(t testing.TB, container string, state agentapi.State) (job agentapi.Job) {
	t.Helper()
	testkit.Eventually(t, "a job that is "+string(state), func() bool {
		jobs := parseJobs(t, output(t, "brood", "job", "list", "--json"))
		i := slices.IndexFunc(jobs, func(job agentapi.Job) bool { return job.Container == container && job.State == state })
		if i >= 0 {
			job = jobs[i]
		}
		return i >= 0
	})
	return job
}

func shownOnHost(t testing.TB, id, container string) *report.Report {
	t.Helper()
	return parseReport(t, output(t, "brood", "job", "show", "--id", id, "--container", container[:12], "--json", "-"))
}

func TestContainersAreKeptApart(t *testing.T) {
	useDocker(t)
	startAgent(t, "--max-jobs", "2")
	output(t, "brood", "job", "start", "--id", "hosts", "--pid", "1")
	const script = "brood job start --id build --pid 1 && exec sleep 600"
	first, second := contained(t, 0, script), contained(t, 0, script)
	awaitJob(t, first, agentapi.Open)
	awaitJob(t, second, agentapi.Open)

	said := docker(t, "exec", first, "sh", "-c", `
		for verb in show stop; do brood job $verb --id hosts; brood job $verb --id build --container `+second+`; done 2>&1
		brood job start --id adopted --pid `+docker(t, "inspect", "--format", "{{.State.Pid}}", second)+` 2>&1
		brood job start --id more --pid 1; brood job start --id most --pid 1 2>&1; true`)
	if strings.Count(said, "no such job") != 4 || !strings.Contains(said, "no such process") ||
		!strings.Contains(said, "too many open jobs") {
		t.Errorf("the container's root was not refused each time:\n%s", said)
	}
	jobs := parseJobs(t, docker(t, "exec", second, "sh", "-c",
		"brood job start --id more --pid 1 && brood job list --json"))
	if len(jobs) != 2 || jobs[0].Container != second || jobs[1].Container != second || jobs[0].State != agentapi.Open {
		t.Errorf("the second container lists %+v", jobs)
	}
	r := shownOnHost(t, "build", second)
	root := r.Index().Process(r.Job.Root)
	if strconv.Itoa(root.PID) != docker(t, "inspect", "--format", "{{.State.Pid}}", second) || root.NamespacePID != 1 {
		t.Errorf("the host is shown the root %+v", root)
	}
}

func TestAReportOutlivesItsContainer(t *testing.T) {
	useDocker(t)
	startAgent(t)
	for want, end := range map[string]func(id string){
		"died of SIGKILL": func(id string) { docker(t, "rm", "--force", id) },
		// As on Kubernetes, the OOM killer ends the whole container.
		"was OOM-killed": func(id string) {
			output(t, "sh", "-c", "echo 1 >/sys/fs/cgroup/system.slice/docker-"+id+".scope/memory.oom.group")
			_, _ = try("docker", "exec", id, "scenario", "grow", "300", "0")
		},
	} {
		id := contained(t, 1000, "brood run --source bpf -- sh -c 'echo begun; sleep 600'; true", "--memory", "128m")
		testkit.Eventually(t, "the command", func() bool { return docker(t, "logs", id) != "" })
		end(id)
		r := shownOnHost(t, awaitJob(t, id, agentapi.Finished).ID, id)
		why := r.Evidence.Why()
		if r.Evidence.Complete || r.Job.Container != id ||
			!strings.Contains(why, "container ended") || !strings.Contains(why, want) {
			t.Errorf("the job of %s lacks this: %s; want %q", r.Job.Container, why, want)
		}
	}
}

func TestAJobInAContainerCountsThoseBesideIt(t *testing.T) {
	useDocker(t)
	startAgent(t)
	beside := created(t, "beside", willing...)
	client := broodtest.Helper(t, "pieces", "POST /containers/beside/start HTTP/1.0\r\n\r\n")
	r := parseReport(t, docker(t, slices.Concat([]string{"run", "--volume", client[0] + ":" + client[0]}, unprivileged(0),
		[]string{"--volume", dockerSocket + ":" + dockerSocket, "--env", "DOCKER_HOST=unix://" + dockerSocket, image},
		[]string{"brood", "run", "--source", "bpf", "--stop-containers", "--kill-leaks", "--json", "-", "--", "sh", "-c",
			`"$0" "$@" >&2`}, client)...))

	if wantCounted(t, broodtest.Result{Report: r}, beside); membersIn(r, beside)[0].PID != 1 || isRunning(t, beside) {
		t.Errorf("running %v, with the members %+v", isRunning(t, beside), membersIn(r, beside))
	}
	wantOutcome(t, r, beside, report.Ended, "")
}
