package doctor

import (
	"errors"
	"strings"

	"golang.org/x/sys/unix"
)

func (f *facts) missingCapabilities() (missing []string) {
	if !f.capabilities.Has(unix.CAP_SYS_ADMIN) && !f.capabilities.Has(unix.CAP_BPF) {
		missing = append(missing, "CAP_BPF")
	}
	if !f.capabilities.Has(unix.CAP_SYS_ADMIN) && !f.capabilities.Has(unix.CAP_PERFMON) {
		missing = append(missing, "CAP_PERFMON")
	}
	return missing
}

// dockerRun returns a `docker run` command that grants the capabilities for BPF, and adds the given flags.
func (f *facts) dockerRun(flags string) string {
	if f.uid != 0 {
		flags += " --user 0"
	}
	return "docker run --cap-add BPF --cap-add PERFMON" + flags + " IMAGE"
}

func (f *facts) fixUserNamespace() string {
	return "sudo " + f.dockerRun(" --userns=host") + "  # or run brood on the host"
}

func (f *facts) checkCapabilities() Check {
	const name = "capabilities"
	const orSudo = "  # or: brood run --sudo -- COMMAND"
	missing := f.missingCapabilities()
	detail := "lacks " + strings.Join(missing, " and ")
	switch {
	case len(missing) == 0 && f.userNS == nestedNamespace:
		return failure(name, "held only inside a user namespace, where they do not count for BPF", f.fixUserNamespace())
	case len(missing) == 0 && f.capabilities.Has(unix.CAP_BPF) && f.capabilities.Has(unix.CAP_PERFMON):
		return passed(name, "CAP_BPF and CAP_PERFMON")
	case len(missing) == 0:
		return passed(name, "CAP_SYS_ADMIN")
	case f.userNS == nestedNamespace:
		return failure(name, detail, f.fixUserNamespace())
	case f.bpfWithheld:
		return failure(name, detail+", which this container or service withholds even from root",
			f.dockerRun("")+"  # lets it read the host kernel's memory")
	case f.inContainer() && f.uid != 0:
		return failure(name, detail+", which Docker gives only to root", f.dockerRun("")+orSudo)
	}
	return failure(name, detail, "sudo setcap cap_bpf,cap_perfmon+ep "+shellQuote(f.executable)+orSudo)
}

func (f *facts) checkUserNamespace() Check {
	const nested = "nested, as in a rootless container: not even its root may load BPF programs"
	return checkNamespace(f.userNS, failure("user namespace", nested, f.fixUserNamespace()))
}

// filtersBPF reports whether a seccomp filter seems to stop the bpf call.
func (f *facts) filtersBPF() bool {
	return f.seccomp && f.loadErr != nil && !errors.Is(f.syscallErr, unix.EINVAL)
}

func (f *facts) checkSeccomp() Check {
	const name = "seccomp"
	switch {
	case !f.seccomp:
		return passed(name, "no filter")
	case !f.filtersBPF():
		return passed(name, "a filter that allows bpf(2)")
	case f.checkCapabilities().Verdict == Fail:
		// Docker's filter allows the call once the capabilities are granted. Also, older kernels
		// refuse an unprivileged caller with the same error as a filter does.
		return unknown(name, "a filter, which may allow bpf(2) once the capabilities are there")
	case f.inContainer() && f.sysAdminWithheld:
		return failure(name, "a filter refuses bpf(2), as Docker 20.10's does without CAP_SYS_ADMIN",
			f.dockerRun(" --cap-add SYS_ADMIN")+"  # or allow bpf in the container's own profile")
	}
	return failure(name, "a filter refuses bpf(2)",
		f.dockerRun(" --security-opt seccomp=unconfined")+"  # in a unit: SystemCallFilter=bpf")
}

func shellQuote(word string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-+"
	if word != "" && strings.Trim(word, plain) == "" {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
