package doctor

const fixProc = "sudo unshare --mount-proc brood run -- COMMAND"

func (f *facts) checkHidepid() Check {
	const name = "hidepid"
	mode := f.procOptions["hidepid"]
	switch {
	case f.procOptions == nil:
		return Check{Name: name, Verdict: Unknown, Detail: "cannot read how /proc is mounted"}
	case f.procOptions["subset"] == "pid":
		return Check{name, Warn, "subset=pid hides the host's memory, pressure and boot ID", fixProc}
	case mode == "":
		return Check{Name: name, Verdict: OK, Detail: "off"}
	case f.seesThroughHidepid():
		return Check{Name: name, Verdict: OK, Detail: "hidepid=" + mode + ", from which this user is exempt"}
	}
	return Check{name, Warn, "hidepid=" + mode + " hides other users' and setuid processes", "sudo mount -o remount,hidepid=0 /proc"}
}

func (f *facts) checkPIDNamespace() Check {
	const name = "PID namespace"
	switch {
	case f.selfErr != nil:
		return Check{name, Fail, "brood is not in /proc, which is missing or belongs to another PID namespace", fixProc}
	case f.belowProc > 0:
		return Check{name, Warn, "/proc belongs to an outer PID namespace, so brood's PIDs are not those that kill takes here", fixProc}
	}
	return checkNamespace(name, f.pidNS, Check{Verdict: OK, Detail: "nested: every source shows only the processes inside, by the PIDs that they have here"})
}

func (f *facts) checkTimeNamespace() Check {
	return checkNamespace("time namespace", f.timeNS, Check{Verdict: OK, Detail: "nested: every source gives start ticks as /proc shows them here"})
}

func checkNamespace(name string, ns namespace, ifNested Check) Check {
	if ns == nestedNamespace {
		ifNested.Name = name
		return ifNested
	}
	if ns == unknownNamespace {
		return Check{Name: name, Verdict: Unknown, Detail: "cannot read /proc/self/ns"}
	}
	return Check{Name: name, Verdict: OK, Detail: "the host's"}
}
