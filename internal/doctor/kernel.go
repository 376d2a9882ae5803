package doctor

import (
	"errors"
	"fmt"
	"io/fs"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/bpf"
)

const fixKernel = "sudo apt-get install linux-image-generic && sudo reboot  # or your distribution's current kernel"

// olderThan is false for a release that cannot be parsed.
func (f *facts) olderThan(major, minor int) bool {
	var hasMajor, hasMinor int
	_, err := fmt.Sscanf(f.kernel, "%d.%d", &hasMajor, &hasMinor)
	return err == nil && (hasMajor < major || hasMajor == major && hasMinor < minor)
}

func (f *facts) checkKernel() Check {
	const name = "kernel"
	release := fmt.Sprintf("Linux %s on %s", f.kernel, f.arch)
	switch {
	case f.loadErr == nil: // features are backported, so the version does not decide
		return Check{Name: name, Verdict: OK, Detail: release}
	case f.olderThan(5, 15):
		return Check{name, Fail, release + " is older than 5.15", fixKernel}
	case errors.Is(f.loadErr, bpf.ErrOldKernel) && !f.filtersBPF():
		return Check{name, Fail, release + " lacks a BPF feature that brood needs", fixKernel}
	}
	return Check{Name: name, Verdict: OK, Detail: release}
}

func (f *facts) checkBTF() Check {
	const name = "BTF"
	switch {
	case f.btfErr == nil:
		return Check{Name: name, Verdict: OK, Detail: btfPath}
	case !f.hasSysfs:
		return Check{name, Fail, "/sys is not mounted", "sudo mount -t sysfs sysfs /sys"}
	case errors.Is(f.btfErr, fs.ErrNotExist):
		return Check{name, Fail, "no " + btfPath + ": it is hidden, or the kernel lacks CONFIG_DEBUG_INFO_BTF", fixBTF}
	}
	return Check{name, Fail, fmt.Sprintf("cannot read %s: %v", btfPath, f.btfErr), fixBTF}
}

const fixBTF = "docker run -v /sys/kernel/btf:/sys/kernel/btf:ro IMAGE  # on a host, boot a distribution's kernel"

func (f *facts) checkLockdown() Check {
	const name = "lockdown"
	switch {
	case f.lockdown == "confidentiality":
		return Check{
			name, Fail, "confidentiality mode forbids BPF to read kernel memory",
			"sudo sed -i s/lockdown=confidentiality/lockdown=integrity/ /etc/default/grub && sudo update-grub && sudo reboot",
		}
	case f.lockdown != "":
		return Check{Name: name, Verdict: OK, Detail: f.lockdown}
	case f.loadErr == nil:
		return Check{Name: name, Verdict: OK, Detail: "not in the way: the programs loaded"}
	}
	return Check{Name: name, Verdict: Unknown, Detail: "cannot read " + lockdownPath}
}

func (f *facts) checkHooks() []Check {
	var checks []Check
	allWork := true
	for _, hook := range f.hooks {
		checks = append(checks, f.checkLoad(hook.Name, hook.Err))
		allWork = allWork && hook.Err == nil
	}
	if allWork && f.loadErr != nil {
		checks = append(checks, f.checkLoad("all hooks together", f.loadErr))
	}
	return checks
}

// checkLoad takes the cause of a failed load from the first check that explains it.
func (f *facts) checkLoad(name string, err error) Check {
	if err == nil {
		return Check{Name: name, Verdict: OK, Detail: "loaded and attached"}
	}
	for _, cause := range []Check{f.checkBTF(), f.checkUserNamespace(), f.checkCapabilities(), f.checkSeccomp(), f.checkLockdown()} {
		if cause.Verdict == Fail {
			return Check{name, Fail, "not loaded: see " + cause.Name, cause.Fix}
		}
	}
	switch refused := errors.Is(err, bpf.ErrNoPrivilege) || errors.Is(err, unix.EPERM); {
	case refused && f.olderThan(5, 11):
		// There bpf_charge_memlock gives EPERM, even to root, which looks like a missing privilege.
		return Check{name, Fail, "not loaded: see kernel. Before 5.11 it refuses BPF maps above `ulimit -l`, even for root", fixKernel}
	case errors.Is(err, bpf.ErrOldKernel), !refused && f.olderThan(5, 15):
		return Check{name, Fail, err.Error(), fixKernel}
	case refused:
		return Check{name, Fail, "refused despite the capabilities, as by SELinux or AppArmor", "sudo dmesg | grep -iE 'denied|lockdown'  # names the rule"}
	}
	return Check{name, Fail, err.Error(), "brood doctor --json  # send this with a bug report"}
}
