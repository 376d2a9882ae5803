package doctor

import (
	"errors"
	"io/fs"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"

	"github.com/brood/brood/bpf"
	"github.com/brood/brood/internal/testkit"
)

func healthy() *facts {
	return &facts{
		kernel: "6.8.0-1021-azure", arch: "amd64", executable: "/opt/my tools/brood", hasSysfs: true, lockdown: "none",
		capabilities: 1<<unix.CAP_BPF | 1<<unix.CAP_PERFMON, groups: []int{1000}, syscallErr: unix.EINVAL,
		hooks: []bpf.HookStatus{{Name: "fork"}}, procOptions: map[string]string{},
		socket: "/run/a.sock", agentErr: errors.New("no agent"), noAgent: true,
	}
}

// refuse makes BPF fail.
func (f *facts) refuse(err error) { f.loadErr, f.hooks[0].Err = err, err }

// contain moves brood into a container with Docker's defaults.
func (f *facts) contain() {
	f.capabilities, f.withheld, f.confined, f.pidNS = 0, true, true, nestedNamespace
	f.seccomp, f.syscallErr = true, unix.EPERM
	f.refuse(bpf.ErrNoPrivilege)
}

func TestDiagnose(t *testing.T) {
	tests := map[string]struct {
		change func(*facts)
		source Source
		notOK  string // each check that is not ok, with its verdict
		fix    string // part of the first fix
	}{
		"healthy":    {func(*facts) {}, BPF, "", ""},
		"backported": {func(f *facts) { f.kernel = "5.14.0-503.el9" }, BPF, "", ""},
		"old kernel": {func(f *facts) { f.kernel = "5.4.0"; f.refuse(bpf.ErrOldKernel) }, Procfs, "fail kernel, fail fork, warn agent", "linux-image"},
		"no sysfs": {
			func(f *facts) { f.btfErr, f.hasSysfs, f.lockdown = fs.ErrNotExist, false, ""; f.refuse(bpf.ErrNoBTF) },
			Procfs, "fail BTF, unknown lockdown, fail fork, warn agent", "mount -t sysfs",
		},
		"plain user": {
			func(f *facts) { f.capabilities = 0; f.refuse(bpf.ErrNoPrivilege) },
			Procfs, "fail capabilities, fail fork, warn agent", "setcap cap_bpf,cap_perfmon+ep '/opt/my tools/brood'",
		},
		"plain user with an agent": {
			func(f *facts) { f.capabilities, f.agentErr = 0, nil; f.refuse(bpf.ErrNoPrivilege) },
			Agent, "warn capabilities, warn fork", "setcap",
		},
		"agent refuses": {func(f *facts) { f.noAgent = false }, BPF, "warn agent", "--socket"},
		"default container": {
			(*facts).contain, Procfs, "warn agent, fail capabilities, unknown seccomp, fail fork", "-v /run/brood:/run/brood:ro",
		},
		"container with an agent":                     {func(f *facts) { f.contain(); f.agentErr = nil }, Agent, "", ""},
		"container with an agent and the host's PIDs": {func(f *facts) { f.contain(); f.agentErr, f.pidNS = nil, initialNamespace }, Agent, "", ""},
		"container that the agent refuses": {
			func(f *facts) { f.contain(); f.noAgent = false },
			Procfs, "warn agent, fail capabilities, unknown seccomp, fail fork", "on the host",
		},
		"PID namespace with the host's powers": {
			func(f *facts) { f.capabilities, f.pidNS = 0, nestedNamespace; f.refuse(bpf.ErrNoPrivilege) },
			Procfs, "fail capabilities, fail fork, warn agent", "setcap",
		},
		"seccomp poses as an old kernel": {
			func(f *facts) { f.seccomp, f.syscallErr = true, unix.ENOSYS; f.refuse(bpf.ErrOldKernel) },
			Procfs, "fail seccomp, fail fork, warn agent", "seccomp=unconfined",
		},
		"harmless seccomp": {func(f *facts) { f.seccomp = true }, BPF, "", ""},
		"lockdown": {
			func(f *facts) { f.lockdown = "confidentiality"; f.refuse(unix.EINVAL) },
			Procfs, "fail lockdown, fail fork, warn agent", "lockdown=integrity",
		},
		"security module":     {func(f *facts) { f.refuse(bpf.ErrNoPrivilege) }, Procfs, "fail fork, warn agent", "dmesg"},
		"only together":       {func(f *facts) { f.loadErr = unix.ENOMEM }, Procfs, "fail all hooks together, warn agent", "bug report"},
		"hidepid":             {func(f *facts) { f.procOptions["hidepid"] = "invisible" }, BPF, "warn hidepid", "hidepid=0"},
		"exempt from hidepid": {func(f *facts) { f.procOptions = map[string]string{"hidepid": "noaccess", "gid": "1000"} }, BPF, "", ""},
		"no group is exempt":  {func(f *facts) { f.procOptions = map[string]string{"hidepid": "ptraceable", "gid": "1000"} }, BPF, "warn hidepid", "hidepid=0"},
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
				if c.Verdict != OK && c.Name != "memory" {
					notOK = append(notOK, string(c.Verdict)+" "+c.Name)
				}
				if needsFix := c.Verdict == Warn || c.Verdict == Fail; needsFix != (c.Fix != "") {
					t.Errorf("%+v", c)
				}
				if output, err := testkit.Command(t, "sh", "-n", "-c", c.Fix).CombinedOutput(); err != nil {
					t.Errorf("%q is no shell command: %s", c.Fix, output)
				}
				if firstFix == "" && c.Name != "memory" {
					firstFix = c.Fix
				}
			}
			if got := strings.Join(notOK, ", "); d.Source != test.source || got != test.notOK || !strings.Contains(firstFix, test.fix) {
				t.Errorf("got source %s, %q and the fix %q\nwant source %s, %q and %q", d.Source, got, firstFix, test.source, test.notOK, test.fix)
			}
		})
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
		f.refuse(c.err)
		if got := f.checkHooks()[0]; !strings.Contains(got.Detail, c.detail) || !strings.Contains(got.Fix, c.fix) {
			t.Errorf("%v on %s: %+v", c.err, c.kernel, got)
		}
	}
}

func TestMemorySaysHowItIsMeasured(t *testing.T) {
	for want, change := range map[string]func(*facts){
		"ok counted through the hook": func(*facts) {},
		"warn sampled from PSS, since the hook was refused: operation not permitted": func(f *facts) { f.charges.Err = unix.EPERM },
		"warn sampled from PSS, since the kernel's memory controller":                func(f *facts) { f.charges.Err = bpf.ErrNoController },
		"warn sampled from PSS, since BPF is not in use":                             func(f *facts) { f.refuse(bpf.ErrNoPrivilege) },
		"unknown measured by the agent":                                              func(f *facts) { f.agentErr = nil; f.refuse(bpf.ErrNoPrivilege) },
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
	d := Diagnosis{Source: BPF, Checks: []Check{{"a", OK, "\x1b[2J", ""}, {"long", Warn, "x", "do"}, {"b", Warn, "y", "do"}}}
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
	if err := (Diagnosis{Checks: []Check{{"a", Warn, "##[error]\u009b", "a && b >c"}}}).WriteJSON(&got); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{`"detail": "#\u0023[error]\u009b"`, `"fix": "a && b >c"`} {
		if !strings.Contains(got.String(), want) {
			t.Errorf("no %s in %s", want, got.String())
		}
	}
}
