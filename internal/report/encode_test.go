package report_test

import (
	"bytes"
	"encoding/json"
	"io"
	"reflect"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/reporttest"
)

func encode(t testing.TB, r *report.Report) string {
	t.Helper()
	var out strings.Builder
	if err := report.WriteJSON(&out, r); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func generic(t *testing.T, data []byte) (value map[string]any) {
	t.Helper()
	if err := json.Unmarshal(data, &value); err != nil {
		t.Fatal(err)
	}
	return value
}

// fillAll sets every field, so that one that is added to the types and not to
// the writer or the reader fails a test.
func fillAll(v reflect.Value, next *int) {
	*next++
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fillAll(v.Elem(), next)
	case reflect.Struct:
		for _, field := range v.Fields() {
			if field.CanSet() {
				fillAll(field, next)
			}
		}
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fillAll(v.Index(0), next)
	case reflect.Map:
		v.Set(reflect.ValueOf(map[string]uint64{"gpu": 1}))
	case reflect.String:
		v.SetString(report.Schema)
	case reflect.Bool:
		v.SetBool(true)
	default:
		v.Set(reflect.ValueOf(*next).Convert(v.Type()))
	}
}

func everyField() *report.Report {
	r := &report.Report{}
	fillAll(reflect.ValueOf(r).Elem(), new(0))
	r.Processes[0].Parent = nil
	*r.Totals.PeakMemoryLowerBytes = *r.Totals.PeakMemoryBytes - 1
	return r
}

func TestWriteJSONAgreesWithEncodingJSON(t *testing.T) {
	r := everyField()
	withFlags := report.Process{Program: &report.Program{Flags: []string{"a", "b"}}, Exit: &report.Exit{}}
	r.Processes = append(r.Processes, report.Process{}, withFlags)
	r.Processes = append(r.Processes, reporttest.Named(reporttest.Attack).Processes...)
	for c := range 256 {
		odd := report.Process{ID: string([]byte{'a', byte(c)}), Mark: string(rune(c * 4099)), Started: report.Millis(c) / -7}
		r.Processes = append(r.Processes, odd)
	}
	want, err := json.Marshal(r)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(generic(t, want), generic(t, []byte(encode(t, r)))); diff != "" {
		t.Error(diff)
	}
}

func TestReadReturnsWhatWasWritten(t *testing.T) {
	for _, want := range []*report.Report{
		everyField(), reporttest.Clean(), reporttest.Troubled(),
		reporttest.Counted(), reporttest.Sampled(), reporttest.Grown(), reporttest.Starved(),
	} {
		got, err := report.Read(strings.NewReader(encode(t, want)))
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
			t.Error(diff)
		}
	}
}

func TestListsAreNeverNull(t *testing.T) {
	withEntries := &report.Report{Gates: []report.Gate{{}}, Leaks: []report.Leak{{}}, Timeline: []report.Sample{{}}}
	compact := strings.ReplaceAll(encode(t, &report.Report{})+encode(t, withEntries), " ", "")
	const lists = `reasons warnings gates at_peak at_memory_peak browsers marks leaks zombies profiles timeline
		folded processes members private_bytes_by_role`
	for list := range strings.FieldsSeq(lists) {
		if key := `"` + list + `":`; !strings.Contains(compact, key) || strings.Contains(compact, key+"null") {
			t.Errorf("%s is absent or null", list)
		}
	}
}

func TestJSONIsSafeInALog(t *testing.T) {
	written := encode(t, reporttest.Named(reporttest.Attack+"###[\x7f\U000e0001"))
	if !utf8.ValidString(written) || strings.Contains(written, "##") {
		t.Errorf("not safe:\n%s", written)
	}
	for line := range strings.SplitSeq(written, "\n") {
		unprintable := strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsPrint(r) })
		if unprintable || strings.HasPrefix(strings.TrimSpace(line), "::") {
			t.Errorf("not safe: %q", line)
		}
	}
}

func BenchmarkWriteJSON(b *testing.B) {
	r := reporttest.Large(50_000, false)
	b.ReportAllocs()
	for b.Loop() {
		if err := report.WriteJSON(io.Discard, r); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(r.Processes)), "ns/process")
}

func BenchmarkRead(b *testing.B) {
	data := []byte(encode(b, reporttest.Large(50_000, true)))
	for b.Loop() {
		if _, err := report.Read(bytes.NewReader(data)); err != nil {
			b.Fatal(err)
		}
	}
}
