package process

import (
	"cmp"
	"time"

	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/procfs"
)

// ID names one process, whatever becomes of its PID. It is as fine as /proc,
// which counts start times in ticks; an [event.ID] counts nanoseconds.
type ID struct {
	PID        int    `json:"pid"`
	StartTicks uint64 `json:"start_ticks"`
}

// IDOf returns the identity that /proc shows for a process of the model.
func IDOf(id event.ID) ID { return ID{id.PID, uint64(id.Start) / uint64(tick)} }

// IDIn returns the identity in a stat file.
func IDIn(stat procfs.Stat) ID { return ID{stat.PID, stat.StartTicks} }

// Event returns the identity in the model of a process that only /proc has shown.
func (id ID) Event() event.ID {
	return event.ID{PID: id.PID, Start: event.Time(FromTicks(id.StartTicks))}
}

// Member returns the identity as package procfs takes it.
func (id ID) Member() procfs.Member { return procfs.Member{PID: id.PID, StartTicks: &id.StartTicks} }

// StartedAt returns when the process started, by the wall clock.
func (id ID) StartedAt() time.Time { return WallTime(id.Event().Start) }

// Compare orders processes from the oldest.
func (id ID) Compare(other ID) int {
	return cmp.Or(cmp.Compare(id.StartTicks, other.StartTicks), cmp.Compare(id.PID, other.PID))
}
