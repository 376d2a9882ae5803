package event

import "cmp"

// MaxDepth is how many PID namespaces below brood's a [Nesting] tells of.
const MaxDepth = 4

// Nesting is a process's place in a PID namespace below brood's, such as a container's.
// It is nil for a process of brood's own namespace, and never changes.
type Nesting struct {
	// Init is the namespace's first process, which names it for ever.
	Init ID
	// PID is the number that the process has there.
	PID int
	// Outer is its place in the namespace around that one.
	Outer *Nesting
}

// Namespace returns the init of the process's own namespace, or the zero ID for brood's.
func (n *Nesting) Namespace() ID {
	if n == nil {
		return ID{}
	}
	return n.Init
}

// PIDIn returns the process's number in the namespace of an init, or 0 if it is outside that.
func (n *Nesting) PIDIn(init ID) int {
	for ; n != nil; n = n.Outer {
		if n.Init == init {
			return n.PID
		}
	}
	return 0
}

// PIDFor returns the number by which the namespace of an init knows a process that has
// pid in brood's. One in a container beside that namespace goes by its number there.
func (n *Nesting) PIDFor(init ID, pid int) int {
	if init == (ID{}) || n == nil {
		return pid
	}
	return cmp.Or(n.PIDIn(init), n.Outermost().PID)
}

// Outermost returns the place in the namespace right below brood's.
func (n *Nesting) Outermost() *Nesting {
	for n != nil && n.Outer != nil {
		n = n.Outer
	}
	return n
}
