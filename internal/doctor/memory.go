package doctor

import (
	"errors"

	"github.com/brood/brood/bpf"
)

// checkMemory says how copied pages and shared memory will be measured.
func (f *facts) checkMemory() Check {
	const name, sampled = "memory", "sampled from PSS, since "
	switch {
	case f.loadErr != nil && f.agentErr == nil:
		return unknown(name, "measured by the agent: `sudo brood doctor` on its host says how")
	case f.loadErr != nil:
		return warning(name, sampled+"BPF is not in use", f.checkLoad(name, f.loadErr).Fix)
	case f.charges.Err == nil && f.filesErr != nil:
		return warning(name, "shared memory is "+sampled+f.filesErr.Error(),
			"uname -a  # report this kernel to brood's developers; until then, shared memory widens the peak's range")
	case f.charges.Err == nil:
		return passed(name, "counted through the "+f.charges.Name)
	case errors.Is(f.charges.Err, bpf.ErrNoController):
		return warning(name, sampled+f.charges.Err.Error(),
			"grep -o 'cgroup_disable=[^ ]*' /proc/cmdline  # boot without that, on a kernel with CONFIG_MEMCG")
	}
	return warning(name, sampled+"the "+f.charges.Name+" was refused: "+f.charges.Err.Error(), fixCharges)
}

const fixCharges = "sudo apt-get install linux-image-generic && sudo reboot" +
	"  # Linux 6.13 and later need no function hook"
