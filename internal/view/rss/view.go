// Package rss renders the result of `brood rss`, as a table or as JSON.
package rss

import (
	"io"
	"strings"

	"github.com/brood/brood/internal/text"
	"github.com/brood/brood/procfs"
)

// View is a snapshot, with the flags --tree and --pss that it was taken under.
type View struct {
	procfs.Snapshot
	Tree bool
	PSS  bool
	// Sum is the snapshot's footprint. It has no figures without PSS.
	Sum procfs.Footprint
}

// Gaps says why the snapshot is incomplete.
func (v View) Gaps() string {
	unreadable := 0
	for i := range v.Members {
		if v.Members[i].Unreadable {
			unreadable++
		}
	}
	var gaps []string
	if unreadable > 0 {
		gaps = append(gaps, text.Count(unreadable, "member", "members"))
	}
	if len(v.Unplaced) > 0 {
		gaps = append(gaps, text.Processes(len(v.Unplaced))+" that may be in the tree")
	}
	return "no permission to read " + strings.Join(gaps, " and ")
}

type document struct {
	Processes int `json:"processes"`
	memory
	Complete bool     `json:"complete"`
	Unplaced []int    `json:"unplaced_pids"`
	Members  []member `json:"members"`
}

type memory struct {
	RSSBytes        *uint64 `json:"rss_bytes"`
	PrivateBytes    *uint64 `json:"private_bytes"`
	PSSBytes        *uint64 `json:"pss_bytes"`
	MemoryBytes     *uint64 `json:"memory_bytes"`
	PrivatePSSBytes *uint64 `json:"private_pss_bytes"`
	SharedBytes     *uint64 `json:"shared_bytes"`
}

func memoryOf(m procfs.Memory, f procfs.Footprint) memory {
	return memory{
		RSSBytes: m.RSSBytes, PrivateBytes: m.PrivateBytes, PSSBytes: m.PSSBytes,
		MemoryBytes: f.MemoryBytes, PrivatePSSBytes: f.PrivateBytes, SharedBytes: f.SharedBytes,
	}
}

type member struct {
	PID        int     `json:"pid"`
	PPID       *int    `json:"ppid"`
	StartTicks *uint64 `json:"start_ticks"`
	Name       *string `json:"name"`
	memory
	Unreadable bool `json:"unreadable"`
}

// WriteJSON writes one JSON document, on one line.
func (v View) WriteJSON(w io.Writer) error {
	doc := document{
		Processes: len(v.Members),
		memory:    memoryOf(v.Total, v.Sum),
		Complete:  v.Complete,
		Unplaced:  append([]int{}, v.Unplaced...),
		Members:   make([]member, len(v.Members)),
	}
	for i := range v.Members {
		s, m := &v.Members[i], &doc.Members[i]
		*m = member{PID: s.PID, StartTicks: s.StartTicks, memory: memoryOf(s.Memory, s.Footprint), Unreadable: s.Unreadable}
		identified := s.StartTicks != nil
		if identified {
			m.Name = &s.Name
		}
		if identified || s.PPID != 0 {
			m.PPID = &s.PPID
		}
	}
	return text.NewJSONEncoder(w).Encode(doc)
}
