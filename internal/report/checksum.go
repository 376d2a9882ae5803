package report

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
)

// The agent stores a report with a header as its first line: the opening brace and one extra field, "stored".
const (
	HeaderPrefix   = `{"stored":`
	HeaderSuffix   = ",\n"
	MaxHeaderBytes = 4096
)

// ErrChecksum says that a stored report is not as the agent wrote it.
var ErrChecksum = errors.New("its checksum does not match, so it has changed since the agent stored it")

// Checksum sums what follows the header of a stored report. It ignores what a copy or an editor does to the ends of
// lines and of the file.
type Checksum struct {
	sum uint32
	// newlines counts those that were written last. They are summed once other text follows.
	newlines int
}

func (c *Checksum) Write(p []byte) (int, error) {
	data := bytes.ReplaceAll(p, []byte("\r"), nil)
	content := bytes.TrimRight(data, "\n")
	if len(content) > 0 {
		c.sum = c.withNewlines(c.newlines)
		c.sum = crc32.Update(c.sum, crc32.IEEETable, content)
		c.newlines = 0
	}
	c.newlines += len(data) - len(content)
	return len(p), nil
}

func (c *Checksum) withNewlines(n int) uint32 {
	return crc32.Update(c.sum, crc32.IEEETable, bytes.Repeat([]byte("\n"), n))
}

// String returns the sum as the header has it. Its width is fixed, so the header can be written last.
func (c *Checksum) String() string { return fmt.Sprintf("%08x", c.withNewlines(1)) }

// withChecksum returns the source, and a function that checks it once all of it has been read. A report without a
// header has nothing to check. That includes a stored one that a tool such as jq has written anew.
func withChecksum(source io.Reader) (io.Reader, func() error) {
	buffered := bufio.NewReaderSize(source, MaxHeaderBytes)
	start, _ := buffered.Peek(MaxHeaderBytes) // A failure comes again with the next read.
	line, _, _ := bytes.Cut(start, []byte("\n"))
	fields, isStored := bytes.CutPrefix(bytes.TrimRight(line, ",\r"), []byte(HeaderPrefix))
	var header struct{ CRC32 string }
	if !isStored || json.Unmarshal(fields, &header) != nil {
		return buffered, func() error { return nil }
	}
	var sum Checksum
	rest := io.TeeReader(buffered, &sum)
	return io.MultiReader(io.LimitReader(buffered, int64(len(line)+1)), rest), func() error {
		if sum.String() != header.CRC32 {
			return fmt.Errorf("the report is damaged: %w", ErrChecksum)
		}
		return nil
	}
}
