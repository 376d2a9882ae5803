package bpf

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/cilium/ebpf"
	"golang.org/x/sys/unix"

	"github.com/brood/brood/internal/linux/capability"
)

// These errors are the reasons for a failed load that a user can do something about.
var (
	ErrNoPrivilege = errors.New("no privilege to load BPF programs")
	ErrNoBTF       = errors.New("the kernel's type information (BTF) is missing")
	ErrOldKernel   = errors.New("the kernel lacks a BPF feature that brood needs")
)

const btfPath = "/sys/kernel/btf/vmlinux"

// explain replaces the loader's error with its cause and the fix. The loader's own message can mislead: it blames the
// limit on locked memory for a missing privilege.
func explain(err error) error {
	if err == nil {
		return nil
	}
	_, statErr := os.Stat(btfPath)
	switch {
	case errors.Is(statErr, fs.ErrNotExist):
		return fmt.Errorf("%w: no %s; mount /sys, or use a kernel with CONFIG_DEBUG_INFO_BTF=y", ErrNoBTF, btfPath)
	case !hasCapabilities():
		return fmt.Errorf("%w: that takes root, or CAP_BPF and CAP_PERFMON", ErrNoPrivilege)
	case errors.Is(err, ErrNoTrafficHook):
		return err // It may wrap one of the errors below, but all other programs can work.
	case errors.Is(err, unix.EPERM):
		const hint = "as it does in a user namespace or an unprivileged container; see `brood doctor`"
		return fmt.Errorf("%w: the kernel refused them, %s", ErrNoPrivilege, hint)
	case errors.Is(err, ebpf.ErrNotSupported), errors.Is(err, unix.ENOSYS):
		return fmt.Errorf("%w: use Linux 5.15 or later with CONFIG_BPF_EVENTS=y (%w)", ErrOldKernel, err)
	}
	return err
}

func hasCapabilities() bool {
	set, err := capability.Effective()
	// If the capabilities cannot be read, do not blame them.
	return err != nil || set.Has(unix.CAP_SYS_ADMIN) || set.Has(unix.CAP_BPF) && set.Has(unix.CAP_PERFMON)
}
