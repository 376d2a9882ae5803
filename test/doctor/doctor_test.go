// Package doctor_test runs the built `brood doctor` as different users and in different namespaces.
package doctor_test

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/brood/brood/internal/doctor"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

// runDoctor runs doctor under the wrapper command, and checks that its exit status matches its answer.
func runDoctor(t *testing.T, socket string, wrapper ...string) doctor.Diagnosis {
	t.Helper()
	argv := append(slices.Clone(wrapper), testkit.Brood(t), "doctor", "--json", "--socket", socket)
	cmd := testkit.Command(t, testkit.NeedProgram(t, argv[0]), argv[1:]...)
	cmd.Stderr = t.Output()
	output, runErr := cmd.Output()
	t.Logf("%s", output)
	var d doctor.Diagnosis
	if err := json.Unmarshal(output, &d); err != nil {
		t.Fatalf("%v, and its output: %v", runErr, err)
	}
	if status := cmd.ProcessState.ExitCode(); d.Exact && status != 0 || !d.Exact && status != 1 {
		t.Errorf("status %d", status)
	}
	return d
}

// expect checks the source, and the named checks. Each value is a verdict and the start of the detail.
func expect(t *testing.T, d doctor.Diagnosis, source doctor.Source, checks map[string]string) {
	t.Helper()
	if d.Source != source {
		t.Errorf("source %s, want %s", d.Source, source)
	}
	got := map[string]string{}
	for _, c := range d.Checks {
		got[c.Name] = string(c.Verdict) + " " + c.Detail
	}
	for name, want := range checks {
		if !strings.HasPrefix(got[name], want) {
			t.Errorf("%s is %q, want %q", name, got[name], want)
		}
	}
}

func asUser(more ...string) []string {
	user := strconv.Itoa(testkit.PlainUser)
	return append([]string{"setpriv", "--reuid", user, "--regid", user, "--clear-groups"}, more...)
}

// afterMount returns a wrapper that makes a mount in private namespaces, and runs its command there.
func afterMount(mount string) []string {
	return []string{"unshare", "--pid", "--fork", "--mount-proc", "sh", "-c", "mount " + mount + ` && exec "$@"`, "sh"}
}

func TestEnvironments(t *testing.T) {
	t.Parallel()
	testkit.NeedRoot(t)
	type checks = map[string]string
	const hook = "sched_process_fork"
	tests := map[string]struct {
		wrapper []string
		source  doctor.Source
		checks  checks
	}{
		"root": {
			nil, doctor.BPF, checks{
				"BTF": "ok", hook: "ok", "rss_stat": "ok", "memory": "ok counted", "waiting time": "ok", "agent": "ok none",
			},
		},
		"plain user": {asUser(), doctor.Procfs, checks{
			"capabilities": "fail lacks CAP_BPF and CAP_PERFMON", hook: "fail not loaded: see capabilities",
			"memory": "warn sampled", "containers": "warn not counted", "agent": "warn none", "waiting time": "ok",
		}},
		"two capabilities": {
			asUser("--inh-caps", "+bpf,+perfmon", "--ambient-caps", "+bpf,+perfmon"),
			doctor.BPF, checks{"capabilities": "ok", hook: "ok", "memory": "ok counted"},
		},
		"root of a container": {
			[]string{"setpriv", "--bounding-set", "-bpf,-sys_admin"},
			doctor.Procfs, checks{"capabilities": "fail lacks CAP_BPF, which this container"},
		},
		"root of a user namespace": {
			[]string{"unshare", "--map-root-user"},
			doctor.Procfs, checks{"user namespace": "fail", "capabilities": "fail held only inside", hook: "fail"},
		},
		"no BTF": {
			afterMount("-t tmpfs none /sys/kernel/btf"),
			doctor.Procfs, checks{"BTF": "fail no /sys", hook: "fail not loaded: see BTF"},
		},
		"hidepid for root": {
			afterMount("-t proc -o hidepid=2 proc /proc"),
			doctor.BPF, checks{"hidepid": "ok hidepid=invisible", "PID namespace": "ok nested"},
		},
		"hidepid for a user": {
			append(afterMount("-t proc -o hidepid=2 proc /proc"), asUser()...),
			doctor.Procfs, checks{"hidepid": "warn"},
		},
		"outer /proc": {
			[]string{"unshare", "--pid", "--fork"},
			doctor.BPF, checks{"PID namespace": "warn /proc belongs to an outer"},
		},
		"inner /proc": {
			[]string{"unshare", "--mount", "sh", "-c", `unshare --pid --fork mount -t proc proc /proc && exec "$@"`, "sh"},
			doctor.None, checks{"PID namespace": "fail", "hidepid": "unknown"},
		},
		"time namespace": {
			[]string{"unshare", "--time", "--boottime", "1000", "--fork"},
			doctor.BPF, checks{"time namespace": "ok nested"},
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			expect(t, runDoctor(t, testkit.TempDir(t)+"/none.sock", test.wrapper...), test.source, test.checks)
		})
	}
}

// Whether this kernel allows function hooks or not, doctor must say what a run then does.
func TestDoctorAgreesWithARunAboutContainers(t *testing.T) {
	t.Parallel()
	testkit.NeedRoot(t)
	want := map[report.Tracking]string{report.Followed: "ok counted", report.Unseen: "warn not counted, since the kernel"}
	tracking := broodtest.Run(t, broodtest.Options{}, "true").Job.ContainerTracking
	if want[tracking] == "" {
		t.Fatalf("the tracking of containers is %q", tracking)
	}
	expect(t, runDoctor(t, testkit.TempDir(t)+"/none.sock"), doctor.BPF, map[string]string{"containers": want[tracking]})
}
