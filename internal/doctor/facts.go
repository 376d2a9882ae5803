package doctor

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"

	"github.com/brood/brood/bpf"
	"github.com/brood/brood/internal/linux/capability"
	"github.com/brood/brood/internal/linux/host"
	"github.com/brood/brood/internal/linux/process"
)

const (
	btfPath      = "/sys/kernel/btf/vmlinux"
	lockdownPath = "/sys/kernel/security/lockdown"
)

// facts is all that the checks look at, so that they do no I/O.
type facts struct {
	kernel, arch string
	executable   string
	btfErr       error
	hasSysfs     bool
	lockdown     string // the mode in force; empty if unknown

	capabilities capability.Set
	withheld     bool // the bounding set lacks the capabilities for BPF
	confined     bool // the bounding set lacks CAP_SYS_ADMIN
	uid          int
	groups       []int
	seccomp      bool  // a filter is installed
	syscallErr   error // from a bpf call that no kernel knows: EINVAL if it got through

	hooks   []bpf.HookStatus
	loadErr error          // from loading all programs together, as a run does
	charges bpf.HookStatus // known if they loaded

	selfErr               error // why brood is not in /proc
	belowProc             int   // how much deeper our PID namespace is than that of /proc
	procOptions           map[string]string
	userNS, pidNS, timeNS namespace

	socket   string
	agentErr error
	noAgent  bool // nothing listens, as opposed to something that is of no use
}

type namespace int

const (
	initialNamespace namespace = iota
	nestedNamespace
	unknownNamespace
)

// The kernel gives its initial namespaces these inode numbers.
const (
	initialUserInode = 0xEFFFFFFD
	initialPIDInode  = 0xEFFFFFFC
	initialTimeInode = 0xEFFFFFFA
)

func gather(ctx context.Context, socket string) *facts {
	info := host.Describe()
	f := &facts{
		kernel: info.Kernel, arch: info.Arch, executable: "brood", socket: socket,
		btfErr:      unix.Access(btfPath, unix.R_OK),
		hasSysfs:    unix.Access("/sys/kernel", unix.F_OK) == nil,
		lockdown:    lockdownMode(),
		withheld:    !canGain(unix.CAP_SYS_ADMIN) && (!canGain(unix.CAP_BPF) || !canGain(unix.CAP_PERFMON)),
		confined:    !canGain(unix.CAP_SYS_ADMIN),
		uid:         os.Geteuid(),
		hooks:       bpf.Probe(),
		procOptions: procOptions(),
	}
	if path, err := os.Executable(); err == nil {
		f.executable = path
	}
	f.capabilities, _ = capability.Effective() // If they are unknown, none is counted on.
	f.groups, _ = os.Getgroups()               // without them, hidepid is taken to apply
	f.groups = append(f.groups, os.Getegid())

	mode, err := unix.PrctlRetInt(unix.PR_GET_SECCOMP, 0, 0, 0, 0)
	f.seccomp = err == nil && mode == unix.SECCOMP_MODE_FILTER
	const noSuchCommand = 1 << 20
	_, _, f.syscallErr = unix.Syscall(unix.SYS_BPF, noSuchCommand, 0, 0)

	self, err := process.FindSelf()
	f.belowProc, f.selfErr = self.Depth, err
	f.userNS, f.pidNS, f.timeNS = ownNamespace("user", initialUserInode), ownNamespace("pid", initialPIDInode), ownNamespace("time", initialTimeInode)
	f.charges, f.loadErr = loadAll()
	f.noAgent, f.agentErr = askAgent(ctx, socket)
	return f
}

func loadAll() (charges bpf.HookStatus, err error) {
	source, err := bpf.Open(bpf.Options{})
	if err != nil {
		return charges, err
	}
	return source.Charges(), source.Close()
}

func lockdownMode() string {
	modes, _ := os.ReadFile(lockdownPath) // unreadable is unknown
	_, chosen, _ := strings.Cut(string(modes), "[")
	mode, _, _ := strings.Cut(chosen, "]")
	return mode
}

func canGain(number uintptr) bool {
	bounded, err := unix.PrctlRetInt(unix.PR_CAPBSET_READ, number, 0, 0, 0)
	return err == nil && bounded == 1
}

// procOptions returns those of the topmost mount at /proc, or nil if unknown.
func procOptions() map[string]string {
	mounts, err := mountinfo.GetMounts(func(m *mountinfo.Info) (skip, stop bool) { return m.Mountpoint != "/proc", false })
	if err != nil || len(mounts) == 0 {
		return nil
	}
	options := map[string]string{}
	for option := range strings.SplitSeq(mounts[len(mounts)-1].VFSOptions, ",") {
		name, value, _ := strings.Cut(option, "=")
		options[name] = value
	}
	return options
}

// inContainer is false for a PID namespace whose root has all of the host's
// powers, as under WSL, because the advice for a host works there.
func (f *facts) inContainer() bool {
	return f.pidNS == nestedNamespace && (f.confined || f.userNS == nestedNamespace)
}

// seesThroughHidepid follows the kernel, where the exempt group is root's
// unless the mount names another.
func (f *facts) seesThroughHidepid() bool {
	exempt, _ := strconv.Atoi(f.procOptions["gid"])
	return f.capabilities.Has(unix.CAP_SYS_PTRACE) && f.userNS == initialNamespace ||
		f.procOptions["hidepid"] != "ptraceable" && slices.Contains(f.groups, exempt)
}

func ownNamespace(kind string, initialInode uint64) namespace {
	var st unix.Stat_t
	switch err := unix.Stat("/proc/self/ns/"+kind, &st); {
	case errors.Is(err, fs.ErrNotExist) && unix.Access("/proc/self/ns", unix.F_OK) == nil:
		return initialNamespace // the kernel was built without this kind
	case err != nil:
		return unknownNamespace
	case st.Ino == initialInode:
		return initialNamespace
	}
	return nestedNamespace
}
