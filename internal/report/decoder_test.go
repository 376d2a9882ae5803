package report_test

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/reporttest"
)

func expectSameAsRead(t *testing.T, d *report.Decoder, name, text string) {
	t.Helper()
	want, wantErr := report.Read(strings.NewReader(text))
	got, err := d.Read(strings.NewReader(text))
	if fmt.Sprint(err) != fmt.Sprint(wantErr) {
		t.Fatalf("%s: the error is %v, and that of Read is %v", name, err, wantErr)
	}
	if !reflect.DeepEqual(want, got) {
		t.Fatalf("%s (-Read +Decoder):\n%s", name, cmp.Diff(want, got))
	}
}

// everyScannedField has each field that the decoder scans itself.
func everyScannedField() *report.Report {
	r := everyField()
	p := &r.Processes[0]
	p.Now, p.Exit.Sender = nil, nil
	p.Adopted, p.Crashed, p.Kept = false, false, false
	return r
}

func TestDecoderAgreesWithRead(t *testing.T) {
	t.Parallel()
	var d report.Decoder
	stored, _ := filepath.Glob("../../testdata/reports/*/*.json")
	if len(stored) == 0 {
		t.Fatal("there are no stored reports")
	}
	for _, path := range append(stored, "../../testdata/reports/v1.json") {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		expectSameAsRead(t, &d, path, string(text))
	}
	for i, r := range []*report.Report{
		everyField(), everyScannedField(), reporttest.Troubled(), reporttest.Suite(60, 3),
		reporttest.Named(reporttest.Attack), reporttest.Named("naïve 検査 🙂 \"\\"),
	} {
		expectSameAsRead(t, &d, fmt.Sprint("report ", i), encode(t, r))
	}

	text := encode(t, reporttest.Suite(4, 1))
	_, list, _ := strings.Cut(text, "\n  \"marks\": [")
	list, _, _ = strings.Cut(list, "\n  ]")
	list = "\n  \"marks\": [" + list + "\n  ]"
	torn := `    {"name":"` + strings.Repeat("x", 99) + `","x":[0,` + "\n"
	var sum report.Checksum
	_, _ = io.WriteString(&sum, text[len("{\n"):])
	withHeader := report.HeaderPrefix + `{"crc32":"` + sum.String() + `"}` + report.HeaderSuffix + text[len("{\n"):]
	for name, variant := range map[string]string{
		"BOM":           "\ufeff" + text,
		"CRLF":          strings.ReplaceAll(text, "\n", "\r\n"),
		"nested list":   strings.Replace(text, list, `"x": {`+list+`}, "marks": [{}]`, 1),
		"repeated list": strings.Replace(text, list, list+`, "marks": [{"name": "later"}]`, 1),
		"torn entry":    strings.Replace(text, `    {"name"`, torn+`    {"name"`, 1),
		"stored":        withHeader,
		"stored, edit":  strings.Replace(withHeader, "case 1", "case 9", 1),
		"twice":         text + text,
	} {
		expectSameAsRead(t, &d, name, variant)
	}
	want, _ := report.Read(strings.NewReader(text))
	if got, err := d.ReadBuffering(strings.NewReader(text), len(text)/2); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("a text that exceeds the buffer gave %v, or another report", err)
	}
	broken := errors.New("broken disk")
	if _, err := d.Read(io.MultiReader(strings.NewReader(text), iotest.ErrReader(broken))); !errors.Is(err, broken) {
		t.Errorf("the error of a failed read is %v", err)
	}
}

func TestDecoderAgreesWithReadOnDamage(t *testing.T) {
	t.Parallel()
	var d report.Decoder
	text := encode(t, everyScannedField())
	var positions []int
	for _, list := range []string{"marks", "timeline", "processes"} {
		start := strings.Index(text, "\n  \""+list+"\": [")
		for i := range strings.Index(text[start:], "\n  ]") + 5 {
			positions = append(positions, start+i)
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{
		"", "0", "-", ".", ".5", "e9", `"`, `\`, `\ud800`, ",", "}", "]", "\n", "\x00", "\xff", "null", "99999999999",
	}
	for _, at := range positions {
		piece := pieces[random.IntN(len(pieces))]
		expectSameAsRead(t, &d, fmt.Sprintf("%q at %d", piece, at), text[:at]+piece+text[at+random.IntN(2):])
	}
}

// A field that the scanner does not know is still read, but `brood history` would take several times as long.
func TestDecoderScansWhatBroodWrites(t *testing.T) {
	t.Parallel()
	r := everyScannedField()
	for range 500 {
		r.Marks = append(r.Marks, r.Marks[0])
		r.Timeline = append(r.Timeline, r.Timeline[0])
		r.Processes = append(r.Processes, r.Processes[0])
	}
	if left, isScanned := report.LeftToLibrary(encode(t, r)); !isScanned || left > 40<<10 {
		t.Errorf("scanned: %v, with %d bytes left to the library", isScanned, left)
	}
}

func FuzzDecoder(f *testing.F) {
	f.Add(encode(f, everyScannedField()))
	f.Add(encode(f, reporttest.Suite(2, 1)))
	f.Fuzz(func(t *testing.T, input string) { expectSameAsRead(t, &report.Decoder{}, "the input", input) })
}
