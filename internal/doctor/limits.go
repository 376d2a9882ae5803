package doctor

const fixLimits = `grep CONFIG_FTRACE_SYSCALLS "/boot/config-$(uname -r)"  # boot a kernel that has it`

// checkLimits says whether a run can see the resources that the kernel refuses to a job.
func (f *facts) checkLimits() Check {
	const name = "limits"
	const notSeen = "a full disk and other refused resources are not seen, since "
	switch {
	case f.loadErr != nil && f.agentErr == nil:
		return unknown(name, "seen by the agent: `sudo brood doctor` on its host says whether that works")
	case f.loadErr != nil:
		return warning(name, notSeen+"BPF is not in use", f.checkLoad(name, f.loadErr).Fix)
	case f.refusalsErr != nil:
		return warning(name, notSeen+f.refusalsErr.Error(), fixLimits)
	}
	return passed(name, "refused resources are seen")
}
