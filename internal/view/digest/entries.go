package digest

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/text"
)

func processEntry(p *report.Process, size *uint64, details ...string) Entry {
	return Entry{Bytes: size, What: p.TitleWithPID(), Detail: joinPhrases(details...), Process: p.ID}
}

func rss(size *uint64) string {
	if size == nil {
		return ""
	}
	return text.Bytes(*size) + " RSS"
}

func peakEntry(p *report.Process) Entry {
	return processEntry(p, p.PeakPrivateBytes, cmp.Or(p.PeakedIn(), rss(p.PeakRSSBytes)))
}

func kept(p *report.Process) Entry {
	why := "by --keep"
	if p.MayBeHelper() {
		why = "as a helper or by --keep"
	}
	return processEntry(p, now(p).PrivateBytes, why, holds(p))
}

func (b builder) leak(l report.Leak) Entry {
	root := b.index.Process(l.Root)
	container := b.ContainerOf(&l, b.index)
	origin := "the job's first process"
	if l.Owner != nil {
		owner := b.index.Process(*l.Owner)
		origin = "started by " + owner.TitleWithPID()
		if container == nil && (root.ParentInferred || root.Adopted) {
			origin = "found below " + owner.TitleWithPID()
		}
		if owner.PID != 0 {
			origin += ", which " + owner.Fate()
		}
	}
	members := make([]*report.Process, len(l.Members))
	for i, id := range l.Members {
		members[i] = b.index.Process(id)
	}
	return Entry{
		Holds:   holds(members...),
		Bytes:   l.Headline(),
		Split:   &Split{Private: l.PrivateBytes, Shared: l.SharedBytes},
		What:    joinPhrases(b.LeakLabel(&l, b.index), outcome(l, container != nil)),
		Detail:  joinPhrases(origin, b.index.InMark(l.Mark)),
		Process: root.ID,
	}
}

func outcome(l report.Leak, inContainer bool) string {
	words := string(l.Outcome)
	switch l.Outcome {
	case report.Left:
		words = "left running"
	case report.Ended:
		words = "ended by brood"
	case report.Survived:
		words = "survived --kill-leaks"
		if inContainer {
			words = "survived --stop-containers"
		}
	}
	return withReason(words, l.Reason)
}

func (b builder) container(c report.Container) Entry {
	client := b.index.Process(c.Client)
	verb := "started by "
	if !c.Started {
		verb = "used by "
	}
	var fate string
	if c.OOMKilled {
		fate = "OOM-killed"
	}
	if c.Restarts > 0 {
		fate = joinPhrases(fate, text.Count(c.Restarts, "restart", "restarts"))
	}
	if c.Leaked {
		fate = joinPhrases(fate, "leaked")
	} else if c.Kept {
		fate = joinPhrases(fate, "kept")
	}
	return Entry{
		Bytes: c.PeakMemoryBytes, What: joinPhrases(strings.TrimPrefix(c.Title(), "container "), fate),
		Detail: joinPhrases(text.Processes(c.Processes), verb+client.TitleWithPID()), Process: client.ID,
	}
}

func withReason(what, reason string) string {
	if reason == "" {
		return what
	}
	return what + ": " + reason
}

func (b builder) zombie(z report.Zombie) Entry {
	parent := fmt.Sprintf("%s (pid %d)", cmp.Or(z.ParentName, "process"), z.ParentPID)
	if z.ParentPID == 0 {
		parent = "a process outside the container"
	}
	return processEntry(b.index.Process(z.Process), nil, "not collected by "+parent)
}

// leftFirst puts the profiles that were not removed before the rest.
func leftFirst(profiles []report.Profile) []report.Profile {
	var left, removed []report.Profile
	for _, p := range profiles {
		if p.Removed {
			removed = append(removed, p)
		} else {
			left = append(left, p)
		}
	}
	return append(left, removed...)
}

func profile(p report.Profile) Entry {
	entry := Entry{What: p.Path, Detail: "removed"}
	if !p.Removed {
		entry.Detail = withReason("left", p.Reason)
	}
	return entry
}

func folded(f report.Folded) Entry {
	return Entry{Bytes: f.PeakPrivateBytes, What: f.Executable, Detail: text.Processes(f.Processes)}
}
