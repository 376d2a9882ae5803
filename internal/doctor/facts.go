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
	"github.com/brood/brood/internal/agentapi"
	"github.com/brood/brood/internal/linux/capability"
	"github.com/brood/brood/internal/linux/host"
	"github.com/brood/brood/internal/linux/process"
)

const (
	btfPath      = "/sys/kernel/btf/vmlinux"
	lockdownPath = "/sys/kernel/security/lockdown"
)

// facts holds all the input of the checks. The checks do no I/O, so tests can describe any machine.
type facts struct {
	kernel, arch string
	executable   string
	btfErr       error
	hasSysfs     bool
	lockdown     string // the mode in force; empty if unknown

	capabilities     capability.Set
	bpfWithheld      bool // the capabilities for BPF are not in the bounding set
	sysAdminWithheld bool // CAP_SYS_ADMIN is not in the bounding set
	uid              int
	groups           []int
	seccomp          bool  // a filter is installed
	syscallErr       error // from bpf(2) with an invalid command: EINVAL unless a filter blocked the call

	hooks       []bpf.HookStatus
	loadErr     error          // from loading all programs together, as a run does
	refusalsErr error          // why the hook on system calls does not work
	charges     bpf.HookStatus // the hook that counts memory charges; set only if loadErr is nil
	// filesErr is why shared memory cannot be counted for each file.
	filesErr error
	// keepsWaits says that BPF, or else /proc, shows how long threads wait for a CPU.
	keepsWaits bool
	// containersErr is why BPF cannot follow containers, and agentContainers why the agent cannot.
	containersErr   error
	agentContainers string

	selfErr               error // why brood is not in /proc
	depthBelowProc        int   // how much deeper our PID namespace is than that of /proc
	procOptions           map[string]string
	userNS, pidNS, timeNS namespace

	socket   string
	agentErr error // nil if a run could use the agent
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
	noSysAdmin := !inBoundingSet(unix.CAP_SYS_ADMIN)
	f := &facts{
		kernel: info.Kernel, arch: info.Arch, executable: "brood", socket: socket,
		btfErr:           unix.Access(btfPath, unix.R_OK),
		hasSysfs:         unix.Access("/sys/kernel", unix.F_OK) == nil,
		lockdown:         lockdownMode(),
		bpfWithheld:      noSysAdmin && (!inBoundingSet(unix.CAP_BPF) || !inBoundingSet(unix.CAP_PERFMON)),
		sysAdminWithheld: noSysAdmin,
		uid:              os.Geteuid(),
		hooks:            bpf.Probe(),
		keepsWaits:       process.HasWaits(),
		procOptions:      procOptions(),
		userNS:           ownNamespace("user", initialUserInode),
		pidNS:            ownNamespace("pid", initialPIDInode),
		timeNS:           ownNamespace("time", initialTimeInode),
	}
	if path, err := os.Executable(); err == nil {
		f.executable = path
	}
	f.capabilities, _ = capability.Effective() // On an error, none is assumed.
	f.groups, _ = os.Getgroups()               // On an error, hidepid is assumed to apply.
	f.groups = append(f.groups, os.Getegid())

	mode, err := unix.PrctlRetInt(unix.PR_GET_SECCOMP, 0, 0, 0, 0)
	f.seccomp = err == nil && mode == unix.SECCOMP_MODE_FILTER
	const noSuchCommand = 1 << 20
	_, _, f.syscallErr = unix.Syscall(unix.SYS_BPF, noSuchCommand, 0, 0)

	self, err := process.FindSelf()
	f.depthBelowProc = self.Depth
	f.selfErr = err
	f.loadErr = f.loadAll()
	agent, err := agentapi.Dial(ctx, socket)
	if f.agentErr = err; err == nil {
		f.agentContainers = agent.Status.ContainersUnseen
	}
	return f
}

func (f *facts) loadAll() error {
	source, err := bpf.Open(bpf.Options{Docker: true})
	if err != nil {
		return err
	}
	f.charges, f.filesErr = source.Charges(), source.FilesErr()
	f.keepsWaits = source.KeepsWaits()
	f.refusalsErr = source.WatchRefusals()
	f.containersErr = source.FollowDocker()
	return source.Close()
}

// lockdownMode returns the word in brackets from a list such as "none [integrity]", or "" if it cannot be read.
func lockdownMode() string {
	modes, _ := os.ReadFile(lockdownPath)
	_, chosen, _ := strings.Cut(string(modes), "[")
	mode, _, _ := strings.Cut(chosen, "]")
	return mode
}

func inBoundingSet(number uintptr) bool {
	bounded, err := unix.PrctlRetInt(unix.PR_CAPBSET_READ, number, 0, 0, 0)
	return err == nil && bounded == 1
}

// procOptions returns the options of the topmost mount at /proc, or nil if they are unknown.
func procOptions() map[string]string {
	onlyProc := func(m *mountinfo.Info) (skip, stop bool) { return m.Mountpoint != "/proc", false }
	mounts, err := mountinfo.GetMounts(onlyProc)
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

// inContainer reports whether the advice for containers applies. It does not in a PID namespace
// whose root has all of the host's privileges, as under WSL, because the advice for a host works there.
func (f *facts) inContainer() bool {
	return f.pidNS == nestedNamespace && (f.sysAdminWithheld || f.userNS == nestedNamespace)
}

// exemptFromHidepid applies the kernel's rule for who sees all processes despite hidepid.
// The exempt group is root's, unless the mount names another.
func (f *facts) exemptFromHidepid() bool {
	exempt, _ := strconv.Atoi(f.procOptions["gid"])
	return f.capabilities.Has(unix.CAP_SYS_PTRACE) && f.userNS == initialNamespace ||
		f.procOptions["hidepid"] != "ptraceable" && slices.Contains(f.groups, exempt)
}

func ownNamespace(kind string, initialInode uint64) namespace {
	var st unix.Stat_t
	switch err := unix.Stat("/proc/self/ns/"+kind, &st); {
	case errors.Is(err, fs.ErrNotExist) && unix.Access("/proc/self/ns", unix.F_OK) == nil:
		return initialNamespace // The kernel was built without this kind of namespace.
	case err != nil:
		return unknownNamespace
	case st.Ino == initialInode:
		return initialNamespace
	}
	return nestedNamespace
}
