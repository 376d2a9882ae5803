package doctor

const (
	containersCheck = "containers"
	notCounted      = "not counted, since "
	fixFunctionHook = "sysctl kernel.ftrace_enabled  # it must be 1, with no sandbox that forbids fentry programs"
)

// checkContainers says whether a job's containers will be counted, by the source that a run would use.
func (f *facts) checkContainers() Check {
	const name = containersCheck
	switch source := f.source(); {
	case source == Agent && f.agentContainers != "":
		return warning(name, notCounted+"for the agent "+f.agentContainers, fixFunctionHook)
	case source == Agent:
		return passed(name, "counted by the agent")
	case f.loadErr != nil:
		return warning(name, notCounted+"BPF is not in use", f.checkLoad(name, f.loadErr).Fix)
	case f.containersErr != nil:
		return warning(name, notCounted+f.containersErr.Error(), fixFunctionHook)
	}
	return passed(name, "counted through a function hook")
}
