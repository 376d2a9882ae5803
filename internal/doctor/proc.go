package doctor

const fixProc = "sudo unshare --mount-proc brood run -- COMMAND"

func (f *facts) checkHidepid() Check {
	const name = "hidepid"
	mode := f.procOptions["hidepid"]
	switch {
	case f.procOptions == nil:
		return unknown(name, "cannot read how /proc is mounted")
	case f.procOptions["subset"] == "pid":
		return warning(name, "subset=pid hides the host's memory, pressure and boot ID", fixProc)
	case mode == "":
		return passed(name, "off")
	case f.exemptFromHidepid():
		return passed(name, "hidepid="+mode+", from which this user is exempt")
	}
	return warning(name, "hidepid="+mode+" hides other users' and setuid processes",
		"sudo mount -o remount,hidepid=0 /proc")
}

func (f *facts) checkPIDNamespace() Check {
	const name = "PID namespace"
	switch {
	case f.selfErr != nil:
		return failure(name, "brood is not in /proc, which is missing or belongs to another PID namespace", fixProc)
	case f.depthBelowProc > 0:
		return warning(name,
			"/proc belongs to an outer PID namespace, so brood's PIDs are not those that kill takes here", fixProc)
	}
	const nested = "nested: every source shows only the processes inside, by the PIDs that they have here"
	return checkNamespace(f.pidNS, passed(name, nested))
}

func (f *facts) checkTimeNamespace() Check {
	const nested = "nested: every source gives start ticks as /proc shows them here"
	return checkNamespace(f.timeNS, passed("time namespace", nested))
}

func checkNamespace(ns namespace, ifNested Check) Check {
	switch ns {
	case nestedNamespace:
		return ifNested
	case unknownNamespace:
		return unknown(ifNested.Name, "cannot read /proc/self/ns")
	}
	return passed(ifNested.Name, "the host's")
}
