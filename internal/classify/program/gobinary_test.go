package program

import (
	"io"
	"os"
	"strings"
	"testing"
)

// endless is a file that goes on with zeros, and counts what is read of it.
type endless struct {
	start []byte
	read  int
}

func (e *endless) ReadAt(p []byte, offset int64) (int, error) {
	clear(p)
	copy(p, e.start[min(offset, int64(len(e.start))):])
	e.read += len(p)
	return len(p), nil
}

func TestOnlyALittleOfABinaryIsRead(t *testing.T) {
	self, err := os.Open("/proc/self/exe")
	if err != nil {
		t.Fatal(err)
	}
	defer self.Close()
	if got := mainPackageOf(self); !strings.HasSuffix(got, "/internal/classify/program.test") {
		t.Errorf("this binary's package is %q", got)
	}

	// These headers promise a vast segment of data, in which the search would go on for ever.
	headers := make([]byte, 1024)
	if _, err := io.ReadFull(self, headers); err != nil {
		t.Fatal(err)
	}
	const firstSegment, segmentBytes, topOfFileSize, topOfMemorySize = 64, 56, 32 + 5, 40 + 5
	for segment := range int(headers[0x38]) {
		headers[firstSegment+segment*segmentBytes+topOfFileSize] = 1
		headers[firstSegment+segment*segmentBytes+topOfMemorySize] = 1
	}
	file := &endless{start: headers}
	if got := mainPackageOf(file); got != "" || file.read > maxBinaryReadBytes || file.read < maxBinaryReadBytes/2 {
		t.Errorf("got %q after reading %d bytes", got, file.read)
	}
}
