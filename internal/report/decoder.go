package report

import (
	"bytes"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

// maxBufferedBytes is the largest text that a Decoder holds whole. It also keeps each list below MaxListEntries.
const maxBufferedBytes = 32 << 20

// Decoder reads many reports, one after another, several times as fast as [Read]. It returns the same reports and the
// same errors. The zero value is ready to use, and is not safe for concurrent use.
//
// Nearly all of a report's text is in three lists, which [WriteJSON] writes with one entry on a line. A Decoder scans
// the lines that are exactly as WriteJSON writes them, and leaves all other text to the JSON library.
type Decoder struct {
	text bytes.Buffer
	// rest is the text that is left to the library.
	rest    bytes.Buffer
	lines   [][]byte
	scanner scanner
}

// Read is like the function of that name, but the report is valid only until the next call. Its strings stay valid.
func (d *Decoder) Read(source io.Reader) (*Report, error) {
	return d.readBuffering(source, maxBufferedBytes)
}

func (d *Decoder) readBuffering(source io.Reader, maxBytes int) (*Report, error) {
	d.text.Reset()
	if _, err := d.text.ReadFrom(io.LimitReader(source, int64(maxBytes))); err != nil {
		return nil, err
	}
	if d.text.Len() == maxBytes {
		return Read(io.MultiReader(&d.text, source))
	}
	if r := d.scan(d.text.Bytes()); r != nil {
		return checkAndUpgrade(r)
	}
	return Read(&d.text)
}

// scan returns nil if the text is damaged or laid out in another way.
func (d *Decoder) scan(text []byte) *Report {
	if bytes.HasPrefix(text, []byte(HeaderPrefix)) {
		whole, verify := withChecksum(bytes.NewReader(text))
		if _, err := io.Copy(io.Discard, whole); err != nil || verify() != nil {
			return nil
		}
	}
	d.rest.Reset()
	s := &d.scanner
	s.reset()
	marks := scanList(d, &text, "marks", &s.marks, s.mark)
	samples := scanList(d, &text, "timeline", &s.samples, s.sample)
	processes := scanList(d, &text, "processes", &s.processes, s.process)
	if marks == nil && samples == nil && processes == nil {
		return nil
	}
	d.rest.Write(text)
	r, err := unmarshal(&d.rest, defaultBudget())
	if err != nil ||
		!marks.merge(&r.Marks, func(m *Mark) int { return m.Processes }) ||
		!samples.merge(&r.Timeline, func(s *Sample) int { return s.Processes }) ||
		!processes.merge(&r.Processes, func(p *Process) int { return p.PID }) {
		return nil
	}
	return r
}

// scannedList is a list with gaps for the entries that were left to the library.
type scannedList[T any] struct {
	entries []T
	gaps    []int
	// isTorn says that some line is not one whole entry.
	isTorn bool
}

// The list that the library gets ends with a sentinel. Where that turns up, it proves that the scanned lines were the
// report's own list, and not a nested or repeated field of that name. No valid report has such a number.
const (
	sentinel       = `{"processes":-7046029,"pid":-7046029}`
	sentinelNumber = -7046029
)

// scanList consumes the text up to the end of a list, and copies what it does not scan to the rest.
// It returns nil, and consumes nothing, if it finds no such list.
func scanList[T any](d *Decoder, text *[]byte, name string, memory *slab[T], scan func(*T)) *scannedList[T] {
	s, rest := &d.scanner, &d.rest
	opening := []byte("\n  \"" + name + "\": [\n    {\"")
	start := bytes.Index(*text, opening)
	if start < 0 {
		return nil
	}
	start += len(opening) - len(`    {"`)
	d.lines = d.lines[:0]
	remaining := (*text)[start:]
	for hasMore := true; hasMore; {
		var line []byte
		line, remaining, _ = bytes.Cut(remaining, []byte("\n"))
		line, hasMore = bytes.CutSuffix(line, []byte(","))
		if !bytes.HasPrefix(line, []byte("    {")) || !hasRoomFor[T](len(line)) {
			return nil
		}
		d.lines = append(d.lines, line[len("    "):])
	}
	if !bytes.HasPrefix(remaining, []byte("  ]")) {
		return nil
	}
	rest.Write((*text)[:start])
	*text = remaining
	list := &scannedList[T]{entries: memory.take(len(d.lines))}
	for i, line := range d.lines {
		s.line, s.failed = line, false
		if scan(&list.entries[i]); !s.failed && len(s.line) == 0 {
			continue
		}
		list.gaps = append(list.gaps, i)
		list.isTorn = list.isTorn || !jsontext.Value(line).IsValid(jsontext.AllowInvalidUTF8(true))
		rest.Write(line)
		rest.WriteString(",\n")
	}
	rest.WriteString(sentinel)
	return list
}

// merge fills the gaps with what the library has decoded, and replaces that with the whole list.
func (l *scannedList[T]) merge(decoded *[]T, number func(*T) int) bool {
	if l == nil {
		return true
	}
	if l.isTorn || len(*decoded) != len(l.gaps)+1 || number(&(*decoded)[len(l.gaps)]) != sentinelNumber {
		return false
	}
	for n, i := range l.gaps {
		l.entries[i] = (*decoded)[n]
	}
	*decoded = l.entries
	return true
}
