package rss

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/brood/brood/internal/text"
	"github.com/brood/brood/procfs"
)

// maxIndent keeps a long chain of processes on the screen.
const maxIndent = 16

// WriteText writes the totals, and then a row for each member.
func (v View) WriteText(w io.Writer) error {
	out := bufio.NewWriterSize(w, 64<<10) // It keeps the first error for Flush.
	if v.PSS {
		fmt.Fprintf(out, "%s: %s, %s\n", v.total("memory", v.Sum.MemoryBytes),
			v.total("private PSS", v.Sum.PrivateBytes), v.total("shared", v.Sum.SharedBytes))
	}
	fmt.Fprintf(out, "%s\n\n", v.headline())

	pidWidth := len("PID")
	for i := range v.Members {
		pidWidth = max(pidWidth, len(strconv.Itoa(v.Members[i].PID)))
	}
	headings := []string{"PRIVATE", "RSS", "PSS", "PRIV_PSS", "SHARED", "MEMORY"}
	if !v.PSS {
		headings = headings[:2]
	}
	fmt.Fprintf(out, "%*s", pidWidth, "PID")
	for _, heading := range headings {
		fmt.Fprintf(out, "  %8s", heading)
	}
	fmt.Fprintln(out, "  NAME")
	depths := make(map[int]int, len(v.Members))
	for i, m := range v.Members {
		depth := 0
		if v.Tree && i > 0 {
			depth = min(depths[m.PPID]+1, maxIndent)
			depths[m.PID] = depth
		}
		fmt.Fprintf(out, "%*d", pidWidth, m.PID)
		pss := m.Footprint
		figures := []*uint64{m.PrivateBytes, m.RSSBytes, m.PSSBytes, pss.PrivateBytes, pss.SharedBytes, pss.MemoryBytes}
		for _, figure := range figures[:len(headings)] {
			fmt.Fprintf(out, "  %8s", cell(m, figure))
		}
		fmt.Fprintf(out, "  %s%s\n", strings.Repeat("  ", depth), label(m))
	}
	return out.Flush()
}

func (v View) headline() string {
	figures := []string{v.total("private", v.Total.PrivateBytes), v.total("RSS", v.Total.RSSBytes)}
	if v.PSS {
		figures = append(figures, v.total("PSS", v.Total.PSSBytes))
	}
	line := text.Processes(len(v.Members)) + ": " + strings.Join(figures, ", ")
	if !v.Complete {
		line += " (incomplete)"
	}
	return line
}

func (v View) total(name string, bytes *uint64) string {
	switch {
	case bytes == nil:
		return name + " unknown"
	case !v.Complete:
		return "at least " + text.Bytes(*bytes) + " " + name
	}
	return text.Bytes(*bytes) + " " + name
}

func cell(m procfs.Sample, bytes *uint64) string {
	if m.RSSBytes == nil && !m.Unreadable {
		return "-"
	}
	return text.MaybeBytes(bytes)
}

func label(m procfs.Sample) string {
	name := text.Safe(m.Name)
	switch {
	case m.Unreadable:
		return strings.TrimSpace(name + " (no permission)")
	case m.RSSBytes == nil:
		return name + " (not resident)"
	}
	return name
}
