package procfs

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
)

// MaxTreeSize is the most members that a tree may have, with its root.
const MaxTreeSize = 65536

// Tree measures root and all that descends from it by current parent, in one
// pass over /proc. An orphan has a new parent, and so has left the tree.
//
// It fails with an [UnknownRootError], an [IdentityError] for a bound root, a
// [MalformedError] for any member, a [TreeTooLargeError] or an [OverflowError].
// Errors about processes outside the tree are ignored. A member that ends during the pass
// is dropped, and one that the caller may not read makes the snapshot
// incomplete. Without PSS, only stat and status files are needed. A large
// /proc is read on several threads.
func (f FS) Tree(root Member, opts Options) (Snapshot, error) {
	return f.tree(root, opts, MaxTreeSize)
}

func (f FS) tree(root Member, opts Options, limit int) (Snapshot, error) {
	if err := checkPID(root.PID); err != nil {
		return Snapshot{}, err
	}
	procRoot, err := f.openRoot()
	if err != nil {
		return Snapshot{}, err
	}
	defer closeFd(procRoot)

	top := &node{measured: true}
	top.Sample, top.err = sampleMember(procRoot, root, opts)
	if errors.Is(top.err, ErrGone) {
		return Snapshot{}, &UnknownRootError{root.PID}
	}
	unconfirmed := root.StartTicks != nil && top.StartTicks == nil
	if top.err != nil && (unconfirmed || !isDenied(top.err)) {
		return Snapshot{}, top.err
	}
	pids, err := f.PIDs()
	if err != nil {
		return Snapshot{}, err
	}
	t := treeScan{procRoot: procRoot, opts: opts, limit: limit, top: top, listed: pids}
	if err := t.scan(); err != nil {
		return Snapshot{}, err
	}
	members, err := t.walk()
	if err != nil {
		return Snapshot{}, err
	}
	return newSnapshot(members, t.unplaced, opts)
}

// treeScan is the state of one call of Tree.
type treeScan struct {
	procRoot int
	opts     Options
	limit    int
	top      *node
	listed   []int // the PIDs in /proc, in ascending order

	// children has every process once, except for the root, so a walk from the
	// root cannot meet a cycle.
	children map[int][]*node
	unplaced []int
}

// canBeParent is false if the child is older than the parent. The real parent has
// then ended during the pass, and its PID was reused.
func canBeParent(parentStart, childStart *uint64) bool {
	return parentStart == nil || childStart == nil || *parentStart <= *childStart
}

// walk collects the members, depth first. It keeps the children of a member that
// has ended meanwhile, since they were seen to descend from the root.
func (t *treeScan) walk() ([]Sample, error) {
	hidden := t.newHiddenPIDs()
	var members []Sample
	for stack := []*node{t.top}; len(stack) > 0; {
		n := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if !n.measured && n.err == nil {
			n.err = t.measure(n)
		}
		switch {
		case errors.Is(n.err, ErrGone):
		case n.err != nil && !isDenied(n.err):
			return nil, n.err
		case len(members) == t.limit:
			return nil, &TreeTooLargeError{t.top.PID}
		default:
			n.Unreadable = n.err != nil
			members = append(members, n.Sample)
		}
		children := t.children[n.PID]
		if unseen := hidden.childrenOf(n); len(unseen) > 0 {
			children = append(children, unseen...)
			slices.SortFunc(children, func(a, b *node) int { return cmp.Compare(a.PID, b.PID) })
		}
		for _, child := range slices.Backward(children) {
			if canBeParent(n.StartTicks, child.StartTicks) {
				stack = append(stack, child)
			}
		}
	}
	t.unplaced = hidden.stillUnplaced(t.unplaced)
	return members, nil
}

// measure reads the memory of a member that the scan skipped, because it came
// before its parent.
func (t *treeScan) measure(n *node) error {
	p, err := openProcess(t.procRoot, strconv.Itoa(n.PID), n.PID)
	if err != nil {
		return err
	}
	defer closeFd(p.fd)
	found, err := p.identify(n.StartTicks)
	if _, reused := errors.AsType[*IdentityError](err); reused {
		return ErrGone
	}
	if err != nil {
		return err
	}
	sample, err := p.sample(found, t.opts)
	n.Memory = sample.Memory
	n.Footprint = sample.Footprint
	return err
}
