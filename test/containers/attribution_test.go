//go:build guest

package containers

import (
	"bytes"
	"fmt"
	"io/fs"
	"math"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

// steady holds private pages, pages that forks share, and a file in tmpfs. It prints its cgroup's figures
// once they stand still.
const steady = `
	sed -n 's/^usage_usec/usage_at_start/p' /sys/fs/cgroup/cpu.stat
	scenario grow 120 0 & scenario grow_forks 20 0 &
	dd if=/dev/zero of=/dev/shm/file bs=1M count=40 2>/dev/null
	anon() { while read -r key bytes; do [ "$key" != anon ] || now=$((bytes >> 20)); done </sys/fs/cgroup/memory.stat; }
	until anon; [ "$now" -ge 148 ] && [ "$now" = "$last" ]; do last=$now; sleep 1; done
	cat /sys/fs/cgroup/memory.stat /sys/fs/cgroup/cpu.stat`

func TestThePeakIsTheCgroups(t *testing.T) {
	for _, driver := range []string{"systemd", "cgroupfs"} {
		t.Run(driver, func(t *testing.T) {
			if driver == "cgroupfs" {
				useCgroupfs(t)
			}
			useDocker(t)
			t.Setenv("STEADY", steady)
			result := runJob(t, `brood mark db; docker run --name db test sh -c "$STEADY"`, "--grace", "10s")
			c := wantCounted(t, result, docker(t, "inspect", "--format", "{{.Id}}", "db"))[0]
			anon, err := process.KeyedNumber(result.Stdout, "anon", "")
			check(t, err)
			shmem, err := process.KeyedNumber(result.Stdout, "shmem", "")
			check(t, err)

			peak := *c.PeakMemoryBytes
			off := 100 * (float64(peak)/float64(anon+shmem) - 1)
			if t.Logf("brood %d, the cgroup %d: %+.2f%%", peak, anon+shmem, off); math.Abs(off) > 2 {
				t.Error("that is more than 2% off")
			}
			job, mark := *result.Totals.PeakMemoryBytes, *result.Marks[0].PeakMemoryBytes
			if mark < peak || job < mark || job > peak+40*mib {
				t.Errorf("the job peaked at %d MiB, its mark at %d, and its container at %d", job/mib, mark/mib, peak/mib)
			}
			wantCgroupsTime(t, result, c)
		})
	}
}

// wantCgroupsTime takes a run of steady. The cgroup's time begins in the runtime, and was read before the end.
func wantCgroupsTime(t *testing.T, result broodtest.Result, c report.Container) {
	t.Helper()
	usage := func(key string) report.Millis {
		micros, err := process.KeyedNumber(result.Stdout, key, "")
		check(t, err)
		return report.Millis(micros) / 1000
	}
	if c.CPU == nil || c.CPUWait == nil || c.Pace == nil {
		t.Fatalf("the container's time is unknown: %+v", c.Timing)
	}
	atStart, atEnd := usage("usage_at_start"), usage("usage_usec")
	t.Logf("the container used %.0f ms, and its cgroup went from %.0f to %.0f", *c.CPU, atStart, atEnd)
	if *c.CPU < 0.98*(atEnd-atStart) || *c.CPU > 1.5*atEnd {
		t.Error("those disagree")
	}
	if mark, job := *result.Marks[0].CPU, *result.Totals.CPU; mark < *c.CPU || job < mark {
		t.Errorf("its mark used %.0f ms, and the job %.0f", mark, job)
	}
}

func TestFiveJobsStartContainersAtOnce(t *testing.T) { startInFiveJobs(t, 3) }

// This takes minutes, so only `make bench-containers` runs it.
func TestFiftyContainersAtOnce(t *testing.T) { startInFiveJobs(t, 10) }

// startInFiveJobs has five jobs start count containers each, all at once, beside four containers of no job.
func startInFiveJobs(t *testing.T, count int) {
	useDocker(t)
	startAgent(t)
	barrier, release, err := os.Pipe()
	check(t, err)
	defer barrier.Close()
	codes := func(from, count int) (codes []string) {
		for code := range count {
			codes = append(codes, strconv.Itoa(from+code))
		}
		return codes
	}
	var jobs []*broodtest.Job
	for i := range 5 {
		// The last two load BPF themselves.
		socket := []string{agentSocket, "/nonexistent"}[i/3]
		job := newJob(t, "exec "+strings.Join(broodtest.Helper(t, "crowd", codes(10*i, count)...), " "), "--socket", socket,
			"--grace", "30s")
		job.Cmd.Stdin = barrier
		jobs = append(jobs, job.Start())
	}
	argv := broodtest.Helper(t, "crowd", codes(100, 4)...)
	bystanders := testkit.Command(t, argv[0], argv[1:]...)
	bystanders.Stdin = barrier
	check(t, bystanders.Start())
	for _, job := range jobs {
		testkit.Eventually(t, "the created containers", func() bool { return strings.Count(job.Stdout(), "\n") == count })
	}
	check(t, release.Close())
	check(t, bystanders.Wait())

	for i, job := range jobs {
		result := succeeded(t, job.Wait())
		var ids []string
		for line := range strings.Lines(result.Stdout) {
			ids = append(ids, strings.Fields(line)[0])
		}
		for n, c := range wantCounted(t, result, ids...) {
			wantExit(t, result.Report, c, "helper", 10*i+n)
		}
	}
}

func TestTwoJobsExecIntoOneContainer(t *testing.T) {
	useDocker(t)
	startAgent(t)
	id := bystander(t, "shared")
	// Each waits for the other, so that timing cannot tell them apart.
	const script = `docker exec shared sh -c 'true >/tmp/%d; until [ -e /tmp/%d ]; do :; done; exit %[1]d' || true`
	jobs := []*broodtest.Job{newJob(t, fmt.Sprintf(script, 1, 2), "--stop-containers").Start(),
		newJob(t, fmt.Sprintf(script, 2, 1)).Start()}
	for i, job := range jobs {
		result := succeeded(t, job.Wait())
		wantExit(t, result.Report, wantCounted(t, result, id)[0], "docker", i+1)
	}
	if !isRunning(t, id) {
		t.Error("a job that only exec'd into the container has stopped it")
	}
}

// standIn serves a socket named docker.sock, which starts a container for real, and grants any request.
func standIn(t *testing.T, id string) string {
	socket := filepath.Join(t.TempDir(), "docker.sock")
	listener, err := net.Listen("unix", socket)
	check(t, err)
	handler := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if _, err := post("/containers/"+id+"/start", nil); err != nil {
			t.Error(err)
		}
		w.WriteHeader(http.StatusNoContent)
	})
	server := &http.Server{ReadTimeout: time.Minute, Handler: handler}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	return socket
}

func TestWhatClaimsNothing(t *testing.T) {
	useDocker(t)
	startAgent(t)
	untouched := func(t *testing.T, id string) {
		t.Helper()
		if !isRunning(t, id) {
			t.Error("the container does not run")
		}
	}
	inPieces := func(t *testing.T, pieces ...string) broodtest.Result {
		job := newJob(t, `exec "$0" "$@"`, "--stop-containers")
		job.Cmd.Args = append(job.Cmd.Args, broodtest.Helper(t, "pieces", pieces...)...)
		return succeeded(t, job.Start().Wait())
	}
	const lastHeaders = " HTTP/1.1\r\nHost: d\r\nConnection: close\r\n\r\n"

	t.Run("running or refused", func(t *testing.T) {
		running, broken := bystander(t, "running"), created(t, "broken", "/no/such/program")
		result := runJob(t, `for id in `+running+" "+broken+` missing; do
			`+curl+` -o /dev/null -w '%{http_code} ' -X POST http://d/containers/$id/start
		done`, "--stop-containers")
		if wantCounted(t, result); result.Stdout != "304 400 404 " || result.Gates[0].Verdict != report.Passed {
			t.Errorf("Docker answered %s\n%s", result.Stdout, result.Stderr)
		}
		untouched(t, running)
	})
	t.Run("another's socket", func(t *testing.T) {
		id := created(t, "victim", "sleep", "600")
		result := runJob(t, "curl --silent --unix-socket "+standIn(t, id)+" -X POST http://d/containers/"+id+"/start",
			"--stop-containers")
		wantUncounted(t, result, "curl asked for a start on a socket that Docker's daemon does not serve")
		untouched(t, id)
	})
	t.Run("split", func(t *testing.T) {
		id := created(t, "split", "sleep", "600")
		wantUncounted(t, inPieces(t, "POST /containers/"+id[:20], id[20:]+"/start"+lastHeaders), "split over several writes")
		untouched(t, id)
	})
	t.Run("behind another", func(t *testing.T) {
		id := created(t, "second", "sleep", "600")
		wantUncounted(t, inPieces(t, "GET /_ping HTTP/1.1\r\nHost: d\r\n\r\nPOST /containers/"+id+"/start"+lastHeaders),
			"could not be read")
		untouched(t, id)
	})
	t.Run("build", func(t *testing.T) {
		script := `printf 'FROM test\nRUN true\n' >Dockerfile; tar -c Dockerfile | ` + curl +
			` --data-binary @- http://d/build`
		wantUncounted(t, runJob(t, script), "curl had Docker build an image")
	})
	t.Run("remote engine", func(t *testing.T) {
		wantUncounted(t, runJob(t, "docker --host tcp://127.0.0.1:1 run test || true"), "used no local socket")
	})
}

func TestSecretsStayInTheTraffic(t *testing.T) {
	useDocker(t)
	check(t, os.MkdirAll("/run/systemd/system/brood.service.d", 0o755))
	debug := "/run/systemd/system/brood.service.d/debug.conf"
	check(t, os.WriteFile(debug, []byte("[Service]\nEnvironment=BROOD_LOG=debug\n"), 0o644))
	t.Cleanup(func() { check(t, os.Remove(debug)) })
	output(t, "systemctl", "daemon-reload")
	startAgent(t)

	const secret = "planted-hunter2"
	t.Setenv("SECRET", secret)
	t.Setenv("BROOD_LOG", "debug")
	dir := t.TempDir()
	result := runJob(t, `
		ask() { `+curl+` -o /dev/null -H "X-Registry-Auth: $SECRET" \
			-H 'Content-Type: application/json' -d "$2" "http://d/$1"; }
		ask "containers/create?name=db&platform=linux&note=$SECRET" \
			'{"Env":["A='$SECRET'"],"Labels":{"a":"'$SECRET'"},"Image":"test","Cmd":["sleep","600"]}'
		ask "containers/db/start?note=$SECRET" ''
		ask "containers/$SECRET/start" ''
		ask "containers/create?name=$SECRET" '{"Image":"missing"}'
		echo "$SECRET" | docker exec --interactive --env "A=$SECRET" db cat >/dev/null
		docker inspect db >/dev/null`,
		"--stop-containers", "--html", dir+"/page.html", "--markdown", dir+"/report.md")
	if len(result.Containers) != 1 || result.Containers[0].Processes != 2 {
		t.Fatalf("the scenario did not happen:\n%s", result.Stderr)
	}

	var json bytes.Buffer
	check(t, report.WriteJSON(&json, result.Report))
	places := map[string]string{"the report": json.String(), "stderr": result.Stderr,
		"the agent's log": output(t, "journalctl", "--unit", "brood")}
	for _, root := range []string{dir, "/var/lib/brood"} {
		check(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				places[path] = output(t, "cat", path)
			}
			return err
		}))
	}
	if len(places) != 6 {
		t.Errorf("there are %d places to search, want a stored report and two files too", len(places))
	}
	for place, content := range places {
		if strings.Contains(content, secret) {
			t.Errorf("%s has the secret", place)
		}
	}
}

func TestAJobWithoutDockerSeesNothingOfItsNeighbours(t *testing.T) {
	useDocker(t)
	output(t, "sh", "-c", "mountpoint /sys/kernel/tracing || mount -t tracefs none /sys/kernel/tracing")
	const show = "cat /sys/kernel/tracing/enabled_functions"
	if strings.Contains(runJob(t, show, "--containers=false").Stdout, "unix_stream_sendmsg") {
		t.Error("the hook is attached under --containers=false")
	}

	// This engine would start on demand, and never answers.
	socket := filepath.Join(t.TempDir(), "docker.sock")
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: socket})
	check(t, err)
	defer listener.Close()
	job := newJob(t, show+"; read -r _ || true", "--full-argv", "--stop-containers", "--fail-on-leak")
	job.Cmd.Env = append(job.Cmd.Env, "DOCKER_HOST=unix://"+socket)
	input, err := job.Cmd.StdinPipe()
	check(t, err)
	job.Start()
	testkit.Eventually(t, "the hook", func() bool { return strings.Contains(job.Stdout(), "unix_stream_sendmsg") })
	neighbour := bystander(t, "neighbour")
	check(t, input.Close())

	result := succeeded(t, job.Wait())
	if wantCounted(t, result); len(result.Processes) != 2 || !isRunning(t, neighbour) {
		t.Errorf("the job has the processes %+v", result.Processes)
	}
	check(t, listener.SetDeadline(time.Now().Add(100*time.Millisecond)))
	if _, err := listener.Accept(); err == nil {
		t.Error("brood has connected to the engine")
	}
}
