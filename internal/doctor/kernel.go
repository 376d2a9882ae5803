package doctor

import (
	"errors"
	"fmt"
	"io/fs"

	"golang.org/x/sys/unix"

	"github.com/brood/brood/bpf"
)

const fixKernel = "sudo apt-get install linux-image-generic && sudo reboot  # or your distribution's current kernel"

// olderThan compares the kernel's version. It is false for a release that cannot be parsed.
func (f *facts) olderThan(major, minor int) bool {
	var gotMajor, gotMinor int
	_, err := fmt.Sscanf(f.kernel, "%d.%d", &gotMajor, &gotMinor)
	return err == nil && (gotMajor < major || gotMajor == major && gotMinor < minor)
}

func (f *facts) checkKernel() Check {
	const name = "kernel"
	release := fmt.Sprintf("Linux %s on %s", f.kernel, f.arch)
	switch {
	case f.loadErr == nil: // Distributions backport features, so an old version alone is not a failure.
		return passed(name, release)
	case f.olderThan(5, 15):
		return failure(name, release+" is older than 5.15", fixKernel)
	case errors.Is(f.loadErr, bpf.ErrOldKernel) && !f.filtersBPF():
		return failure(name, release+" lacks a BPF feature that brood needs", fixKernel)
	}
	return passed(name, release)
}

func (f *facts) checkBTF() Check {
	const name = "BTF"
	switch {
	case f.btfErr == nil:
		return passed(name, btfPath)
	case !f.hasSysfs:
		return failure(name, "/sys is not mounted", "sudo mount -t sysfs sysfs /sys")
	case errors.Is(f.btfErr, fs.ErrNotExist):
		return failure(name, "no "+btfPath+": it is hidden, or the kernel lacks CONFIG_DEBUG_INFO_BTF", fixBTF)
	}
	return failure(name, fmt.Sprintf("cannot read %s: %v", btfPath, f.btfErr), fixBTF)
}

const fixBTF = "docker run -v /sys/kernel/btf:/sys/kernel/btf:ro IMAGE  # on a host, boot a distribution's kernel"

func (f *facts) checkLockdown() Check {
	const name = "lockdown"
	switch {
	case f.lockdown == "confidentiality":
		return failure(name, "confidentiality mode forbids BPF to read kernel memory",
			"sudo sed -i s/lockdown=confidentiality/lockdown=integrity/ /etc/default/grub && sudo update-grub && sudo reboot")
	case f.lockdown != "":
		return passed(name, f.lockdown)
	case f.loadErr == nil:
		return passed(name, "not in the way: the programs loaded")
	}
	return unknown(name, "cannot read "+lockdownPath)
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

// checkLoad describes an attempt to load a program. For a failure it refers to the first check that explains it.
func (f *facts) checkLoad(name string, err error) Check {
	if err == nil {
		return passed(name, "loaded and attached")
	}
	causes := []Check{f.checkBTF(), f.checkUserNamespace(), f.checkCapabilities(), f.checkSeccomp(), f.checkLockdown()}
	for _, cause := range causes {
		if cause.Verdict == Fail {
			return failure(name, "not loaded: see "+cause.Name, cause.Fix)
		}
	}
	switch refused := errors.Is(err, bpf.ErrNoPrivilege) || errors.Is(err, unix.EPERM); {
	case refused && f.olderThan(5, 11):
		// Those kernels return EPERM for the limit on locked memory, which looks like a missing privilege.
		return failure(name,
			"not loaded: see kernel. Before 5.11 it refuses BPF maps above `ulimit -l`, even for root", fixKernel)
	case errors.Is(err, bpf.ErrOldKernel), !refused && f.olderThan(5, 15):
		return failure(name, err.Error(), fixKernel)
	case refused:
		return failure(name, "refused despite the capabilities, as by SELinux or AppArmor",
			"sudo dmesg | grep -iE 'denied|lockdown'  # names the rule")
	}
	return failure(name, err.Error(), "brood doctor --json  # send this with a bug report")
}
