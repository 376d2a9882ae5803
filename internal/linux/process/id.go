package process

import (
	"cmp"
	"time"

	"github.com/brood/brood/internal/track/event"
	"github.com/brood/brood/procfs"
)

// ID identifies a process even after its PID has been reused. Its start time is
// in ticks, as in /proc, whereas that of an [event.ID] is in nanoseconds.
type ID struct {
	PID        int    `json:"pid"`
	StartTicks uint64 `json:"start_ticks"`
}

// IDFromEvent converts an event's ID to the one that /proc shows.
func IDFromEvent(id event.ID) ID { return ID{id.PID, uint64(id.Start) / uint64(tick)} }

// IDFromStat returns the ID of the process that a stat file describes.
func IDFromStat(stat procfs.Stat) ID { return ID{stat.PID, stat.StartTicks} }

// Event converts the ID to an event's. The start time stays rounded to a tick,
// so the result may differ from the ID that BPF reports for the same process.
func (id ID) Event() event.ID {
	return event.ID{PID: id.PID, Start: event.Time(FromTicks(id.StartTicks))}
}

// Member returns the ID in the form that package procfs takes.
func (id ID) Member() procfs.Member { return procfs.Member{PID: id.PID, StartTicks: &id.StartTicks} }

// StartedAt returns when the process started, by the wall clock.
func (id ID) StartedAt() time.Time { return WallTime(id.Event().Start) }

// Compare orders processes by start time, oldest first, and then by PID.
func (id ID) Compare(other ID) int {
	return cmp.Or(cmp.Compare(id.StartTicks, other.StartTicks), cmp.Compare(id.PID, other.PID))
}
