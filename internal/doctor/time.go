package doctor

const fixWaits = `grep CONFIG_SCHED_INFO "/boot/config-$(uname -r)"  # boot a kernel that has it`

// checkWaits says whether a run can tell how long its threads have waited for a CPU.
func (f *facts) checkWaits() Check {
	const name = "waiting time"
	if !f.keepsWaits {
		return warning(name, "not kept by this kernel, so reports cannot say which tests were starved of CPU", fixWaits)
	}
	return passed(name, "kept by the kernel for each thread")
}
