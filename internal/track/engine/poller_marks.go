package engine

import (
	"maps"

	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/track/event"
)

// pollWithMarks polls, and applies the marks in the first bytes of the pipe.
//
// An adapter's process has run on since its marks, perhaps into a later test or to its end. So what the poll finds
// out about a sender comes after its marks, each of which brings the sender's memory at its own time.
func (p *poller) pollWithMarks(sink event.Sink, bytes int) error {
	members := maps.Clone(p.members) // The poll forgets those that have ended.
	held := &heldEvents{Sink: sink, senders: map[uint64]*polledMember{}}
	for _, member := range members {
		if member.setsMarks {
			held.senders[member.space] = member
		}
	}
	err := p.poll(held)
	maps.Copy(members, p.members)
	for _, mark := range p.marks.Take(bytes) {
		member := members[mark.Process.PID]
		if member == nil {
			continue
		}
		mark.At, mark.Process = process.Now(), member.id
		if mark.Private > 0 && member.last.ID != 0 {
			member.setsMarks = true
			sink.Memory(event.Memory{At: mark.At, Space: withPrivate(member.last, mark.Private)})
		}
		sink.Mark(mark)
	}
	for _, memory := range held.memory {
		sink.Memory(memory)
	}
	for _, exit := range held.exits {
		sink.Exit(exit)
	}
	return err
}

// withPrivate returns a space as it was when it had so much private memory.
func withPrivate(space event.Space, private uint64) event.Space {
	shared := space.Now.RSS - min(space.Now.RSS, space.Now.Private)
	space.Now = event.Usage{RSS: shared + private, Private: private}
	space.Peak = space.Now
	return space
}

// heldEvents holds back the memory and the exits of the members that have sent marks before.
type heldEvents struct {
	event.Sink
	// senders is keyed by the ID of the address space.
	senders map[uint64]*polledMember
	memory  []event.Memory
	exits   []event.Exit
}

func (h *heldEvents) Memory(e event.Memory) {
	if h.senders[e.Space.ID] == nil {
		h.Sink.Memory(e)
		return
	}
	h.memory = append(h.memory, e)
}

func (h *heldEvents) Exit(e event.Exit) {
	for _, sender := range h.senders {
		if sender.id == e.Process {
			h.exits = append(h.exits, e)
			return
		}
	}
	h.Sink.Exit(e)
}
