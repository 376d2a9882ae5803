package event

import "cmp"

// MaxDepth is how many levels of PID namespaces below brood's a [Nesting] can describe.
const MaxDepth = 4

// Nesting is a process's PID in a PID namespace below brood's, such as a container's. It is nil for a process in
// brood's own namespace. It is never modified, and its methods accept nil.
type Nesting struct {
	// Init is the namespace's first process, and identifies the namespace.
	Init ID
	// PID is the number that the process has there.
	PID int
	// Outer is the process's Nesting in the parent namespace, or nil if that is brood's.
	Outer *Nesting
}

// Namespace returns the init of the process's own namespace, or the zero ID for brood's.
func (n *Nesting) Namespace() ID {
	if n == nil {
		return ID{}
	}
	return n.Init
}

// PIDIn returns the process's PID in the namespace of an init, or 0 if the process is not in that namespace.
func (n *Nesting) PIDIn(init ID) int {
	for ; n != nil; n = n.Outer {
		if n.Init == init {
			return n.PID
		}
	}
	return 0
}

// PIDFor returns the PID to show to a client in the namespace of an init, for a process that has pid in brood's. If
// the process is in another container than the client, that is its PID in its own container.
func (n *Nesting) PIDFor(init ID, pid int) int {
	if init == (ID{}) || n == nil {
		return pid
	}
	return cmp.Or(n.PIDIn(init), n.Outermost().PID)
}

// Outermost returns the process's Nesting in the namespace directly below brood's.
func (n *Nesting) Outermost() *Nesting {
	for n != nil && n.Outer != nil {
		n = n.Outer
	}
	return n
}
