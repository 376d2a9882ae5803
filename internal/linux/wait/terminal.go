package wait

import (
	"slices"
	"strings"
)

// waitForTerminal explains a wait for either side of a terminal.
func (t *thread) waitForTerminal(d descriptor, way direction) {
	w := Wait{On: Input, Detail: d.target()}
	var others []descriptor
	if d.kind() == masterFile {
		w = Wait{On: PipeRead, Detail: d.terminalOfMaster()}
		others = t.holders[w.Detail]
	} else {
		others = t.mastersOf(w.Detail)
	}
	if way == toWrite {
		w.On = PipeWrite
	}
	var pids []int
	for _, other := range others {
		// Each container numbers its terminals from 0.
		if other.member != t.member && other.mountNamespace() == t.mountNamespace() {
			pids = append(pids, other.PID)
		}
	}
	slices.Sort(pids)
	t.setHolders(&w, slices.Compact(pids))
	t.add(w)
}

func (d descriptor) terminalOfMaster() string { return "/dev/pts/" + valueOf(d.info(), "tty-index:") }

func (r *reading) mastersOf(terminal string) []descriptor {
	if r.masters == nil && strings.HasPrefix(terminal, "/dev/pts/") {
		r.masters = map[string][]descriptor{}
		for _, d := range slices.Concat(r.holders["/dev/ptmx"], r.holders["/dev/pts/ptmx"]) {
			name := d.terminalOfMaster()
			r.masters[name] = append(r.masters[name], d)
		}
	}
	return r.masters[terminal]
}

func (m *member) mountNamespace() string {
	target, _ := m.readLink(m.proc, m.files+"ns/mnt") // If this fails, the process has ended.
	return target
}
