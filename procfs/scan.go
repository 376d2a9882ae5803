package procfs

import (
	"errors"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// A scan spends nearly all of its time in the kernel, which formats the files,
// so only more threads make it faster.
const (
	maxScanners       = 4
	minPIDsPerScanner = 64
)

// node is a process as the scan found it.
type node struct {
	Sample
	measured bool
	err      error // matters only if the process turns out to be a member
}

// scan finds the parent of every process. Most children come after their
// parent, so they are known to be members and are measured at once. That saves
// a second read of stat to confirm their identity.
func (t *treeScan) scan() error {
	nodes := make([]node, len(t.listed))
	known := &knownMembers{starts: map[int]*uint64{t.top.PID: t.top.StartTicks}, limit: t.limit}
	var next atomic.Int64
	scanner := func() {
		for i := int(next.Add(1)) - 1; i < len(nodes); i = int(next.Add(1)) - 1 {
			nodes[i].PID = t.listed[i]
			nodes[i].PPID = unknownParent
			if t.listed[i] != t.top.PID {
				nodes[i].err = t.visit(&nodes[i], known)
			}
		}
	}
	var others sync.WaitGroup
	for range min(maxScanners, runtime.GOMAXPROCS(0), len(nodes)/minPIDsPerScanner) - 1 {
		others.Go(scanner)
	}
	scanner()
	others.Wait()

	t.children = make(map[int][]*node)
	for i := range nodes {
		switch n := &nodes[i]; {
		case n.PPID != unknownParent:
			t.children[n.PPID] = append(t.children[n.PPID], n)
		case isDenied(n.err):
			t.unplaced = append(t.unplaced, n.PID)
		case isResourceError(n.err):
			return n.err
		}
	}
	return nil
}

func (t *treeScan) visit(n *node, known *knownMembers) error {
	p, err := openProcess(t.procRoot, strconv.Itoa(n.PID), n.PID)
	if err != nil {
		return err
	}
	defer closeFd(p.fd)

	found, err := p.identify(nil)
	n.PPID = found.ppid
	if err != nil {
		// The status file names the parent too, which decides whether this process is a member.
		if n.PPID == unknownParent && !errors.Is(err, ErrGone) {
			if ppid, err := parseFile(p.file("status"), parseParent); err == nil {
				n.PPID = ppid
			}
		}
		return err
	}
	n.StartTicks = new(found.startTicks)
	n.Name = found.name
	n.measured = known.addIfChild(n)
	if n.measured {
		n.Sample, err = p.sample(found, t.opts)
	}
	return err
}

// knownMembers holds the start times of the processes that the scan has placed in the tree so far.
type knownMembers struct {
	mu     sync.Mutex
	starts map[int]*uint64
	limit  int
}

// addIfChild adds n if it is the child of a known member, and reports whether it did.
func (k *knownMembers) addIfChild(n *node) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	parentStart, ok := k.starts[n.PPID]
	if !ok || !canBeParent(parentStart, n.StartTicks) || len(k.starts) > k.limit {
		return false
	}
	k.starts[n.PID] = n.StartTicks
	return true
}

// isResourceError reports whether the caller ran out of a resource, which says
// nothing about the process that was being read.
func isResourceError(err error) bool {
	return errors.Is(err, unix.EMFILE) || errors.Is(err, unix.ENFILE) || errors.Is(err, unix.ENOMEM)
}
