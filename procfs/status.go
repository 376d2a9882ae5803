package procfs

import "math"

// Status holds the owner and the memory of a process, from /proc/PID/status.
// A size is nil when the kernel does not give it, as for a zombie or a kernel thread.
type Status struct {
	UID    uint32 // real
	EUID   uint32
	GID    uint32 // real
	NSPIDs []int  // its PID in each namespace, from this /proc's inwards; nil if not given

	RSSBytes     *uint64 // VmRSS
	PeakRSSBytes *uint64 // VmHWM
	AnonBytes    *uint64 // RssAnon
	SwapBytes    *uint64 // VmSwap
	PrivateBytes *uint64 // AnonBytes plus SwapBytes; nil unless both are known
}

// Status reads the process's status file. When only the main thread has ended,
// the sizes and the user are those of a live thread.
func (p *Process) Status() (Status, error) {
	var nspids []int
	status, err := fromLiveThread(p, "status", func(f file) (Status, bool, error) {
		status, err := parseFile(f, parseStatus)
		if nspids == nil {
			nspids = status.NSPIDs // Only the first file has the PIDs. A thread's has the thread's IDs.
		}
		return status, status.RSSBytes != nil, err
	})
	if err != nil {
		return Status{}, err
	}
	status.NSPIDs = nspids
	return status, nil
}

func parseStatus(data []byte) (Status, error) {
	k := keyedFile{data: data}
	status := Status{
		UID:          uint32(k.number("Uid", 0, math.MaxUint32)),
		EUID:         uint32(k.number("Uid", 1, math.MaxUint32)),
		GID:          uint32(k.number("Gid", 0, math.MaxUint32)),
		NSPIDs:       k.pids("NSpid"),
		RSSBytes:     k.size("VmRSS"),
		PeakRSSBytes: k.size("VmHWM"),
		AnonBytes:    k.size("RssAnon"),
		SwapBytes:    k.size("VmSwap"),
	}
	status.PrivateBytes = k.private(status.AnonBytes, status.SwapBytes)
	return status, k.err
}

// private does not treat an absent VmSwap as 0. Linux prints the line even
// without swap, so its absence means that the figure is unknown.
func (k *keyedFile) private(anon, swap *uint64) *uint64 {
	return k.sum("RssAnon plus VmSwap", anon, swap)
}

// parseMemory parses the only fields of status that [FS.Sample] and [FS.Tree] need.
// It returns the zero Memory for a process that is not resident.
func parseMemory(data []byte) (Memory, error) {
	k := keyedFile{data: data}
	rss := k.size("VmRSS")
	if rss == nil || *rss == 0 {
		return Memory{}, k.err
	}
	private := k.private(k.size("RssAnon"), k.size("VmSwap"))
	return Memory{RSSBytes: rss, PrivateBytes: private}, k.err
}

func parseParent(data []byte) (int, error) {
	k := keyedFile{data: data}
	ppid := k.number("PPid", 0, maxPID)
	return int(ppid), k.err
}

// parseThreadGroup returns the PID of the process that the thread id belongs to.
// It returns 0 for a main thread, and if the status does not say.
func parseThreadGroup(data []byte, id int) int {
	k := keyedFile{data: data}
	tid := int(k.number("Pid", 0, maxPID))
	tgid := int(k.number("Tgid", 0, maxPID))
	if k.err != nil || tid != id || tgid == id {
		return 0
	}
	return tgid
}
