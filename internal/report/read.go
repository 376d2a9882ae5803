package report

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/brood/brood/internal/text"
)

// Load reads the report in a file. Its errors name the file.
func Load(path string) (*Report, error) {
	r, err := load(path)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", text.Safe(path), err)
	}
	return r, nil
}

func load(path string) (*Report, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	if info, err := file.Stat(); err == nil && info.Size() > MaxFileBytes {
		return nil, errFileTooLarge
	}
	return Read(file)
}

// Read decodes a report of any version of brood, in UTF-8 or in UTF-16 with a byte order mark.
// It ignores unknown fields, and an absent figure is unknown. What it returns is safe to render:
// IDs are unique, the processes form a forest, and figures are in range.
func Read(source io.Reader) (*Report, error) { return readWithin(source, defaultBudget()) }

func readWithin(source io.Reader, b *budget) (*Report, error) {
	limited := &io.LimitedReader{R: source, N: MaxFileBytes + 1}
	decoded, verify := withChecksum(transform.NewReader(limited, unicode.BOMOverride(transform.Nop)))
	r, err := unmarshal(decoded, b)
	if limited.N == 0 {
		return nil, errFileTooLarge
	}
	if err := cmp.Or(err, verify()); err != nil {
		return nil, err
	}
	return checkAndUpgrade(r)
}

func checkAndUpgrade(r *Report) (*Report, error) {
	index := r.Index()
	if err := errors.Join(checkLineage(r, index), checkFigures(r), checkPeakRange(&r.Totals), checkRoles(r)); err != nil {
		return nil, fmt.Errorf("the report is damaged: %w", err)
	}
	upgrade(r, index)
	if err := checkNames(r); err != nil {
		return nil, err
	}
	warnOfUnlisted(r, index)
	return r, nil
}

// checkSchema accepts any version with the major number of Schema.
func checkSchema(schema string) error {
	version, isReport := strings.CutPrefix(schema, "brood.report/v")
	digits, _, _ := strings.Cut(version, ".")
	major, err := strconv.ParseUint(digits, 10, 32)
	switch shown := text.Shorten(schema, quotedRunes); {
	case !isReport || err != nil || major == 0:
		return fmt.Errorf("not a brood report: its schema is %q, not %q", shown, Schema)
	case major > 1:
		return fmt.Errorf("the report's schema %q is newer than this brood's, %q: upgrade brood to read it", shown, Schema)
	}
	return nil
}
