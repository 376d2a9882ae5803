package doctor

import (
	"errors"
	"io/fs"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"

	"github.com/brood/brood/bpf"
	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/testkit"
)

var errRefused = &agentapi.Error{Code: agentapi.Forbidden}

func healthy() *facts {
	return &facts{
		kernel: "6.8.0-1021-azure", arch: "amd64", executable: "/opt/my tools/brood", hasSysfs: true, lockdown: "none",
		capabilities: 1<<unix.CAP_BPF | 1<<unix.CAP_PERFMON, groups: []int{1000}, syscallErr: unix.EINVAL,
		hooks: []bpf.HookStatus{{Name: "fork"}}, procOptions: map[string]string{},
		socket: "/run/a.sock", agentErr: agentapi.ErrNoAgent, keepsWaits: true,
	}
}

// failBPF makes the programs fail to load.
func (f *facts) failBPF(err error) { f.loadErr, f.hooks[0].Err = err, err }

// putInContainer moves brood into a container with Docker's defaults.
func (f *facts) putInContainer() {
	f.capabilities = 0
	f.bpfWithheld, f.sysAdminWithheld = true, true
	f.pidNS = nestedNamespace
	f.seccomp = true
	f.syscallErr = unix.EPERM
	f.failBPF(bpf.ErrNoPrivilege)
}

func TestDiagnose(t *testing.T) {
	hidepidForGroup := func(mode string) func(*facts) {
		return func(f *facts) { f.procOptions = map[string]string{"hidepid": mode, "gid": "1000"} }
	}
	tests := map[string]struct {
		change func(*facts)
		source Source
		notOK  string // each check that is not ok, with its verdict
		fix    string // part of the first fix
	}{
		"healthy":    {func(*facts) {}, BPF, "", ""},
		"backported": {func(f *facts) { f.kernel = "5.14.0-503.el9" }, BPF, "", ""},
		"old kernel": {
			func(f *facts) { f.kernel = "5.4.0"; f.failBPF(bpf.ErrOldKernel) },
			Procfs, "fail kernel, fail fork, warn agent", "linux-image",
		},
		"no sysfs": {
			func(f *facts) { f.btfErr, f.hasSysfs, f.lockdown = fs.ErrNotExist, false, ""; f.failBPF(bpf.ErrNoBTF) },
			Procfs, "fail BTF, unknown lockdown, fail fork, warn agent", "mount -t sysfs",
		},
		"plain user": {
			func(f *facts) { f.capabilities = 0; f.failBPF(bpf.ErrNoPrivilege) },
			Procfs, "fail capabilities, fail fork, warn agent", "setcap cap_bpf,cap_perfmon+ep '/opt/my tools/brood'",
		},
		"plain user with an agent": {
			func(f *facts) { f.capabilities, f.agentErr = 0, nil; f.failBPF(bpf.ErrNoPrivilege) },
			Agent, "warn capabilities, warn fork", "setcap",
		},
		"agent refuses": {func(f *facts) { f.agentErr = errRefused }, BPF, "warn agent", "--socket"},
		"agent of another release": {
			func(f *facts) { f.agentErr = &agentapi.VersionError{Status: agentapi.Status{Brood: "1.0"}} },
			BPF, "warn agent", "systemctl restart",
		},
		"server that is no agent": {func(f *facts) { f.agentErr = &agentapi.VersionError{} }, BPF, "warn agent", "--socket"},
		"default container": {
			(*facts).putInContainer,
			Procfs, "warn agent, fail capabilities, unknown seccomp, fail fork", "-v /run/brood:/run/brood:ro",
		},
		"container with an agent": {func(f *facts) { f.putInContainer(); f.agentErr = nil }, Agent, "", ""},
		"container with an agent and the host's PIDs": {
			func(f *facts) { f.putInContainer(); f.agentErr = nil; f.pidNS = initialNamespace }, Agent, "", "",
		},
		"container that the agent refuses": {
			func(f *facts) { f.putInContainer(); f.agentErr = errRefused },
			Procfs, "warn agent, fail capabilities, unknown seccomp, fail fork", "on the host",
		},
		"PID namespace with the host's privileges": {
			func(f *facts) { f.capabilities, f.pidNS = 0, nestedNamespace; f.failBPF(bpf.ErrNoPrivilege) },
			Procfs, "fail capabilities, fail fork, warn agent", "setcap",
		},
		"seccomp poses as an old kernel": {
			func(f *facts) { f.seccomp, f.syscallErr = true, unix.ENOSYS; f.failBPF(bpf.ErrOldKernel) },
			Procfs, "fail seccomp, fail fork, warn agent", "seccomp=unconfined",
		},
		"harmless seccomp": {func(f *facts) { f.seccomp = true }, BPF, "", ""},
		"lockdown": {
			func(f *facts) { f.lockdown = "confidentiality"; f.failBPF(unix.EINVAL) },
			Procfs, "fail lockdown, fail fork, warn agent", "lockdown=integrity",
		},
		"security module": {func(f *facts) { f.failBPF(bpf.ErrNoPrivilege) }, Procfs, "fail fork, warn agent", "dmesg"},
		"only together": {
			func(f *facts) { f.loadErr = unix.ENOMEM }, Procfs, "fail all hooks together, warn agent", "bug report",
		},
		"no hook on calls":    {func(f *facts) { f.refusalsErr = unix.ENOENT }, BPF, "warn limits", "FTRACE_SYSCALLS"},
		"no waiting time":     {func(f *facts) { f.keepsWaits = false }, BPF, "warn waiting time", "CONFIG_SCHED_INFO"},
		"hidepid":             {func(f *facts) { f.procOptions["hidepid"] = "invisible" }, BPF, "warn hidepid", "hidepid=0"},
		"exempt from hidepid": {hidepidForGroup("noaccess"), BPF, "", ""},
		"no group is exempt":  {hidepidForGroup("ptraceable"), BPF, "warn hidepid", "hidepid=0"},
		"foreign /proc":       {func(f *facts) { f.selfErr = fs.ErrNotExist }, None, "fail PID namespace", "--mount-proc"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			f := healthy()
			test.change(f)
			d := f.diagnose()
			var notOK []string
			var firstFix string
			for _, c := range d.Checks {
				followsSource := c.Name == "memory" || c.Name == containersCheck || c.Name == "limits" && f.loadErr != nil
				if c.Verdict != OK && !followsSource {
					notOK = append(notOK, string(c.Verdict)+" "+c.Name)
				}
				if needsFix := c.Verdict == Warn || c.Verdict == Fail; needsFix != (c.Fix != "") {
					t.Errorf("%+v", c)
				}
				if output, err := testkit.Command(t, "sh", "-n", "-c", c.Fix).CombinedOutput(); err != nil {
					t.Errorf("%q is no shell command: %s", c.Fix, output)
				}
				if firstFix == "" && !followsSource {
					firstFix = c.Fix
				}
			}
			got := strings.Join(notOK, ", ")
			if d.Source != test.source || got != test.notOK || !strings.Contains(firstFix, test.fix) {
				t.Errorf("got source %s, %q and the fix %q\nwant source %s, %q and %q",
					d.Source, got, firstFix, test.source, test.notOK, test.fix)
			}
		})
	}
}

func TestDoctorSaysWhereContainersAreNotCounted(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*facts)
		why    string
	}{
		"healthy":        {func(*facts) {}, ""},
		"a refused hook": {func(f *facts) { f.containersErr = bpf.ErrNoTrafficHook }, "refused the function hook"},
		"polling":        {func(f *facts) { f.failBPF(bpf.ErrNoPrivilege) }, "BPF is not in use"},
		"a good agent":   {func(f *facts) { f.agentErr = nil; f.putInContainer() }, ""},
		"the agent's":    {func(f *facts) { f.agentErr, f.agentContainers = nil, "no hook" }, "for the agent no hook"},
	} {
		f := healthy()
		c.change(f)
		var printed strings.Builder
		err := f.diagnose().WriteText(&printed)
		check := f.checkContainers()
		if warns := c.why != ""; err != nil || (check.Verdict == Warn) != warns || !strings.Contains(check.Detail, c.why) ||
			strings.Contains(printed.String(), withoutContainers) != warns {
			t.Errorf("%s: %v\n%s", name, err, &printed)
		}
	}
}

func TestAnOldKernelIsNotTakenForAnotherCause(t *testing.T) {
	verifier := errors.New("BPF_XADD uses reserved fields")
	for _, c := range []struct {
		kernel      string
		err         error
		detail, fix string
	}{
		{"5.10.0-32-amd64", bpf.ErrNoPrivilege, "ulimit -l", "linux-image"},
		{"5.10.0-32-amd64", verifier, "BPF_XADD", "linux-image"},
		{"5.14.0-503.el9", bpf.ErrNoPrivilege, "SELinux", "dmesg"},
		{"6.1.0", verifier, "BPF_XADD", "bug report"},
	} {
		f := healthy()
		f.kernel = c.kernel
		f.failBPF(c.err)
		if got := f.checkHooks()[0]; !strings.Contains(got.Detail, c.detail) || !strings.Contains(got.Fix, c.fix) {
			t.Errorf("%v on %s: %+v", c.err, c.kernel, got)
		}
	}
}

func TestMemorySaysHowItIsMeasured(t *testing.T) {
	const sampled = "warn sampled from PSS, since "
	for want, change := range map[string]func(*facts){
		"ok counted through the hook":                             func(*facts) {},
		sampled + "the hook was refused: operation not permitted": func(f *facts) { f.charges.Err = unix.EPERM },
		sampled + "the kernel's memory controller":                func(f *facts) { f.charges.Err = bpf.ErrNoController },
		sampled + "BPF is not in use":                             func(f *facts) { f.failBPF(bpf.ErrNoPrivilege) },

		"warn shared memory is sampled from PSS, since no name": func(f *facts) { f.filesErr = errors.New("no name") },

		"unknown measured by the agent": func(f *facts) { f.agentErr = nil; f.failBPF(bpf.ErrNoPrivilege) },
	} {
		f := healthy()
		f.charges.Name = "hook"
		change(f)
		if c := f.checkMemory(); !strings.HasPrefix(string(c.Verdict)+" "+c.Detail, want) {
			t.Errorf("got %+v, want %q", c, want)
		}
	}
}

func TestTextShowsASharedFixOnce(t *testing.T) {
	checks := []Check{passed("a", "\x1b[2J"), warning("long", "x", "do"), warning("b", "y", "do")}
	d := Diagnosis{Source: BPF, Checks: checks}
	var got strings.Builder
	if err := d.WriteText(&got); err != nil {
		t.Fatal(err)
	}
	const want = `brood run will use BPF here: tracking is exact.

ok    a     \x1b[2J
warn  long  x
        fix: do
warn  b     y
`
	if diff := cmp.Diff(want, got.String()); diff != "" {
		t.Error(diff)
	}
}

func TestJSONIsSafeAndKeepsShellCommandsReadable(t *testing.T) {
	var got strings.Builder
	d := Diagnosis{Checks: []Check{warning("a", "##[error]\u009b", "a && b >c")}}
	if err := d.WriteJSON(&got); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{`"detail": "#\u0023[error]\u009b"`, `"fix": "a && b >c"`} {
		if !strings.Contains(got.String(), want) {
			t.Errorf("no %s in %s", want, got.String())
		}
	}
}
