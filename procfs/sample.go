package procfs

import "strconv"

// MaxSetSize is the most members that a caller's set may have.
const MaxSetSize = 256

// Usage is a number of bytes that a process holds.
type Usage struct {
	PID   int
	Bytes uint64
}

// Sum adds up a set, and reads nothing. A set has 1 to [MaxSetSize] distinct
// PIDs: otherwise the error is [ErrEmptySet], a [SetTooLargeError], an
// [InvalidPIDError] or a [DuplicatePIDError]. A sum beyond 64 bits is an
// [OverflowError].
func Sum(set []Usage) (uint64, error) {
	if err := checkSet(set, func(u Usage) int { return u.PID }); err != nil {
		return 0, err
	}
	var sum uint64
	for _, u := range set {
		var ok bool
		if sum, ok = add(sum, u.Bytes); !ok {
			return 0, &OverflowError{u.PID}
		}
	}
	return sum, nil
}

// Sample measures a set, which it checks as [Sum] does before it reads
// anything. The whole call fails if one member is gone, unreadable, not the process
// that it is bound to ([IdentityError]), malformed ([MalformedError]) or not
// resident ([NotResidentError]). So its snapshot is always complete.
func (f FS) Sample(set []Member, opts Options) (Snapshot, error) {
	if err := checkSet(set, func(m Member) int { return m.PID }); err != nil {
		return Snapshot{}, err
	}
	root, err := f.openRoot()
	if err != nil {
		return Snapshot{}, err
	}
	defer closeFd(root)

	members := make([]Sample, len(set))
	for i, m := range set {
		if members[i], err = sampleMember(root, m, opts); err != nil {
			return Snapshot{}, err
		}
		if members[i].RSSBytes == nil {
			return Snapshot{}, &NotResidentError{m.PID}
		}
	}
	return newSnapshot(members, nil, opts)
}

// sampleMember measures a process that the caller named. Unlike a PID that /proc lists, it may be a thread's ID.
func sampleMember(procRoot int, m Member, opts Options) (Sample, error) {
	p, err := openProcess(procRoot, strconv.Itoa(m.PID), m.PID)
	if err != nil {
		return Sample{PID: m.PID}, err
	}
	defer closeFd(p.fd)
	found, err := p.identify(m.StartTicks)
	if err == nil {
		err = p.rejectThread()
	}
	if err != nil {
		return Sample{PID: m.PID}, err
	}
	return p.sample(found, opts)
}

func checkSet[T any](set []T, pidOf func(T) int) error {
	if len(set) == 0 {
		return ErrEmptySet
	}
	if len(set) > MaxSetSize {
		return &SetTooLargeError{len(set)}
	}
	seen := make(map[int]bool, len(set))
	for _, member := range set {
		pid := pidOf(member)
		if err := checkPID(pid); err != nil {
			return err
		}
		if seen[pid] {
			return &DuplicatePIDError{pid}
		}
		seen[pid] = true
	}
	return nil
}
