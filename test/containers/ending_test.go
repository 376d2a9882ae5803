//go:build guest

package containers

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

// willing ends at SIGTERM, which the first process of a container does not by default.
var willing = []string{"sh", "-c", "trap exit TERM; sleep 600 & wait"}

func start(names ...string) string {
	return curl + " -X POST 'http://d/containers/{" + strings.Join(names, ",") + "}/start'\n"
}

// wantOutcome needs one leak in the container.
func wantOutcome(t testing.TB, r *report.Report, id string, outcome report.Outcome, reason string) {
	t.Helper()
	index := r.Index()
	leaks := slices.DeleteFunc(slices.Clone(r.Leaks), func(l report.Leak) bool {
		c := r.ContainerOf(&l, index)
		return c == nil || c.ID != id
	})
	if len(leaks) != 1 || leaks[0].Outcome != outcome || !strings.Contains(leaks[0].Reason, reason) {
		t.Errorf("got the leaks %+v, want one that is %s for %q", leaks, outcome, reason)
	}
}

func TestKillLeaksSparesContainers(t *testing.T) {
	useDocker(t)
	id := created(t, "left", willing...)
	result := newJob(t, start("left")+"sleep 600 &", "--kill-leaks", "--fail-on-leak").Start().Wait()
	if c := wantCounted(t, result, id)[0]; !c.Leaked || !isRunning(t, id) || result.Status != 123 {
		t.Errorf("status %d with %+v", result.Status, c)
	}
	wantOutcome(t, result.Report, id, report.Spared, "--stop-containers")
	if !slices.ContainsFunc(result.Leaks, func(l report.Leak) bool { return l.Outcome == report.Ended }) {
		t.Errorf("the job's own leak was not ended:\n%s", result.Stderr)
	}
}

func TestStopContainersStopsOnlyTheJobsOwn(t *testing.T) {
	useDocker(t)
	for _, via := range []string{"direct", "agent"} {
		t.Run(via, func(t *testing.T) {
			if via == "agent" {
				startAgent(t)
			}
			own := created(t, via+"-own", willing...)
			kept := created(t, via+"-kept", willing...)
			other := bystander(t, via+"-other")
			result := runJob(t, start(own, kept, other)+"docker exec --detach "+other+" sleep 600", "--stop-containers",
				"--kill-leaks", "--keep", via+"-kept")
			containers := wantCounted(t, result, own, kept, other)
			for i, c := range containers {
				if isOwn := i == 0; c.Leaked != isOwn || isRunning(t, c.ID) == isOwn {
					t.Errorf("%s: leaked %v, running %v", c.Title(), c.Leaked, isRunning(t, c.ID))
				}
			}
			wantOutcome(t, result.Report, own, report.Ended, "")
			wantOutcome(t, result.Report, other, report.Spared, "did not start")
		})
	}
}

func TestJobStopNeedsTheCallersOwnRights(t *testing.T) {
	useDocker(t)
	startAgent(t)
	id, file := created(t, "left", willing...), filepath.Join(testkit.UserTempDir(t, testkit.PlainUser), "report.json")
	// The user is in Docker's group only for the start.
	group := output(t, "stat", "--format", "%g", dockerSocket)
	asUser := func(groups, script string) *report.Report {
		output(t, "setpriv", "--reuid", "1000", "--regid", "1000", "--groups", groups, "bash", "-ec",
			script+"--id hooked --grace 0 --stop-containers --json "+file)
		return broodtest.ReadReport(t, file)
	}
	check(t, os.Chown(filepath.Dir(file), 1000, 1000))
	asUser(group, "brood job start --id hooked --pid $$\n"+start("left")+
		"DOCKER_HOST=unix:///nonexistent brood job stop ")
	r := asUser("1000", "brood job stop ")
	if wantOutcome(t, r, id, report.Survived, "permission denied"); !isRunning(t, id) || len(r.Warnings) == 0 {
		t.Errorf("running %v, with the warnings %q", isRunning(t, id), r.Warnings)
	}
	if wantOutcome(t, asUser(group, "brood job stop "), id, report.Ended, ""); isRunning(t, id) {
		t.Error("the container still runs")
	}
}

func TestStopAtStopsARunawayContainer(t *testing.T) {
	useDocker(t)
	id := created(t, "runaway", "sh", "-c", "trap exit TERM; scenario grow 400 20 & wait")
	result := newJob(t, start(id)+"sleep 600", "--stop-at", "80M", "--stop-containers").Start().Wait()
	stopped := result.Job.Stopped
	if result.Status != 123 || stopped == nil || stopped.Cause != report.StoppedByMemory || isRunning(t, id) {
		t.Errorf("status %d, running %v\n%s", result.Status, isRunning(t, id), result.Stderr)
	}
}

func TestDeathsInContainers(t *testing.T) {
	useDocker(t)
	killed := created(t, "killed", "sleep", "600")
	result := runJob(t, start(killed)+`docker rm --force killed
		docker run --name starved --memory 32m test scenario grow 100 0 || true`)
	containers := wantCounted(t, result, killed, docker(t, "inspect", "--format", "{{.Id}}", "starved"))
	if len(result.Deaths) != 1 || result.Deaths[0].Cause != report.OOM || containers[0].OOMKilled ||
		!containers[1].OOMKilled {
		t.Errorf("want the OOM kill as the only death:\n%s", result.Stderr)
	}
}

func TestWhatDockerStartsByItselfIsTheJobs(t *testing.T) {
	useDocker(t)
	// Its first run fails. Its second lasts until a health check has passed.
	const script = `[ -e /tmp/ran ] || { true >/tmp/ran; exit 7; }; until [ -e /tmp/healthy ]; do sleep 0.2; done`
	result := runJob(t, `docker run --detach --restart on-failure --health-interval 1s \
		--health-cmd 'true >/tmp/healthy; exit 9' --name twice test sh -c '`+script+`'
		until [ "$(docker inspect --format '{{.RestartCount}} {{.State.Status}}' twice)" = '1 exited' ]; do :; done`)
	c := wantCounted(t, result, strings.TrimSpace(result.Stdout))[0]
	var codes []int
	for _, p := range membersIn(result.Report, c.ID) {
		if p.Exit != nil && p.Exit.Code != nil && *p.Parent == c.Client {
			codes = append(codes, *p.Exit.Code)
		}
	}
	if !slices.Contains(codes, 7) || !slices.Contains(codes, 0) || len(codes) < 3 {
		t.Errorf("the container's first processes exited with %v, want both runs and a health check", codes)
	}
}

func TestAContainerBetweenRestartsIsALeakUnlessItIsKept(t *testing.T) {
	useDocker(t)
	// By the fifth restart Docker pauses for seconds between two runs.
	result := newJob(t, `timeout 300 docker run --detach --restart always test false
		id=$(docker run --detach --restart always test false); echo $id
		until [ "$(docker inspect --format '{{.RestartCount}}' $id)" -ge 5 ]; do :; done`,
		"--stop-containers", "--fail-on-leak", "--keep", "timeout").Start().Wait()
	kept, id, _ := strings.Cut(strings.TrimSpace(result.Stdout), "\n")
	if len(result.Containers) != 2 || result.Status != 123 || isRunning(t, id) || !isRunning(t, kept) {
		t.Fatalf("status %d, running %v, and the kept one %v\n%s", result.Status, isRunning(t, id), isRunning(t, kept),
			result.Stderr)
	}
	if c := result.Containers[0]; c.Leaked || !c.Kept {
		t.Errorf("the kept one is %+v", c)
	}
	c := result.Containers[1]
	if !c.Leaked || c.Restarts < 4 || c.Name == nil || "/"+*c.Name != docker(t, "inspect", "--format", "{{.Name}}", id) {
		t.Errorf("got %+v", c)
	}
}

func TestAContainerThatAnotherRunsNowIsNotStopped(t *testing.T) {
	useDocker(t)
	startAgent(t)
	t.Run("after the job", func(t *testing.T) {
		id := created(t, "again", willing...)
		output(t, "bash", "-ec", "brood job start --id twice --containers --pid $$\n"+start(id)+
			"brood job stop --id twice --grace 0 --stop-containers")
		if isRunning(t, id) {
			t.Fatal("the first stop left it running")
		}
		output(t, "bash", "-ec", start(id)+"brood job stop --id twice --stop-containers")
		if !isRunning(t, id) {
			t.Error("the second stop has stopped it")
		}
	})
	// brood cannot read a split request, so it takes the run for the restart policy's until it asks Docker.
	t.Run("unseen", func(t *testing.T) {
		id := created(t, "unseen", "sh", "-c", "[ -e /tmp/ran ] && exec sleep 600; true >/tmp/ran")
		job := newJob(t, start(id)+curl+" -X POST http://d/containers/"+id+"/wait; read -r _", "--stop-containers")
		input, err := job.Cmd.StdinPipe()
		check(t, err)
		job.Start()
		testkit.Eventually(t, "the first run's end", func() bool { return job.Stdout() != "" })
		check(t, piecesHelper([]string{"POST /cont", "ainers/" + id + "/start HTTP/1.0\r\n\r\n"}))
		_, err = io.WriteString(input, "\n")
		check(t, err)
		result := job.Wait()
		if !isRunning(t, id) || result.Containers[0].Leaked ||
			!strings.Contains(strings.Join(result.Warnings, " "), "may be another's") {
			t.Errorf("running %v\n%s", isRunning(t, id), result.Stderr)
		}
	})
}

func TestSudosCollectorFollowsContainers(t *testing.T) {
	useDocker(t)
	// The guest has no sudo. This one lets everybody in.
	dir := testkit.TempDir(t)
	output(t, "install", "--mode", "4755", "/usr/bin/setpriv", dir)
	sudo := "#!/bin/sh\nshift 2\nexec " + dir + "/setpriv --reuid 0 --regid 0 --clear-groups \"$@\"\n"
	check(t, os.WriteFile(dir+"/sudo", []byte(sudo), 0o755))
	id := created(t, "sudo", "sh", "-c", "exit 8")
	result := broodtest.Run(t, broodtest.Options{
		Flags: []string{"--sudo"}, Env: []string{"PATH=" + dir + ":" + os.Getenv("PATH")},
		Wrapper: []string{"setpriv", "--reuid", "1000", "--regid", "1000", "--groups",
			output(t, "stat", "--format", "%g", dockerSocket),
			"--inh-caps", "+dac_override", "--ambient-caps", "+dac_override"},
	}, "sh", "-c", start("sudo")+curl+" -X POST http://d/containers/sudo/wait")
	wantExit(t, result.Report, wantCounted(t, result, id)[0], "curl", 8)
}
