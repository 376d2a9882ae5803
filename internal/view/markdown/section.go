package markdown

import (
	"slices"

	"github.com/brood/brood/internal/text"
	"github.com/brood/brood/internal/view/digest"
)

// columns builds a table of entries, one column at a time.
type columns struct {
	entries  []digest.Entry
	headings []string
	rows     [][]string
}

func newColumns(entries []digest.Entry) *columns {
	return &columns{entries: entries, rows: make([][]string, len(entries))}
}

// add adds a column, unless it has no heading or no text. The cells must be escaped.
func (c *columns) add(heading string, cell func(digest.Entry) string) {
	if heading == "" || !slices.ContainsFunc(c.entries, func(e digest.Entry) bool { return cell(e) != "" }) {
		return
	}
	c.headings = append(c.headings, heading)
	for i, e := range c.entries {
		c.rows[i] = append(c.rows[i], cell(e))
	}
}

// section adds a table, with the headings size, what and detail for the fields of an entry.
func (d *document) section(title string, section digest.Section, limit int, size, what, detail string) {
	entries, more := section.First(limit)
	if len(entries) == 0 {
		return
	}
	c := newColumns(entries)
	c.add(size, func(e digest.Entry) string { return text.MaybeBytes(e.Bytes) })
	if !slices.ContainsFunc(entries, func(e digest.Entry) bool { return e.Split == nil }) {
		private, shared := splitHeadings(entries[0].Split)
		c.add(private, func(e digest.Entry) string { return text.MaybeBytes(e.Split.Private) })
		c.add(shared, func(e digest.Entry) string { return text.MaybeBytes(e.Split.Shared) })
	}
	c.add(what, func(e digest.Entry) string { return escape(e.What) })
	c.add(detail, func(e digest.Entry) string { return escape(e.Detail) })
	c.add("Ports and output", func(e digest.Entry) string { return e.Holds })
	d.titled(title, c, more)
}

// timed adds a table of tests or steps with their times and paces.
func (d *document) timed(title string, section digest.Section, limit int, time string) {
	entries, more := section.First(limit)
	if len(entries) == 0 {
		return
	}
	c := newColumns(entries)
	c.add(time, func(e digest.Entry) string {
		if e.Time == nil {
			return ""
		}
		return e.Time.String()
	})
	c.add("Pace", func(e digest.Entry) string { return escape(string(e.Pace)) })
	c.add(digest.Capitalise(section.Noun.One), func(e digest.Entry) string { return escape(e.What) })
	c.add("Details", func(e digest.Entry) string { return escape(e.Detail) })
	d.titled(title, c, more)
}

func (d *document) titled(title string, c *columns, more int) {
	d.block("#### %s", title)
	d.table(c.headings, c.rows)
	d.more(more)
}

func splitHeadings(split *digest.Split) (private, shared string) {
	if split.Peaks {
		return "Most private:", "Most shared:"
	}
	return "Private:", "Shared:"
}
