package report_test

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/gate"
	"github.com/brood/brood/internal/report/reporttest"
)

func read(t *testing.T, text string) *report.Report {
	t.Helper()
	r, err := report.Read(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestSavedAgainReadsTheSame(t *testing.T) {
	t.Parallel()
	original := encode(t, reporttest.Named("naïve 検査 🙂"))
	utf16 := func(order unicode.Endianness) string {
		s, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(original)
		return s
	}
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(original) }
	sorted, _ := json.MarshalIndent(generic(t, []byte(original)), "", "\t")
	for name, variant := range map[string]string{
		"BOM":            "\ufeff" + original,
		"CRLF":           strings.ReplaceAll(original, "\n", "\r\n"),
		"UTF-16LE":       utf16(unicode.LittleEndian),
		"UTF-16BE":       utf16(unicode.BigEndian),
		"other date":     strings.Replace(original, "T03:04:05Z", " 04:04:05+0100", 1),
		"padded":         original + strings.Repeat(" ", 4<<20),
		"other case":     with(`"pid"`, `"PID"`, `"complete"`, `"Complete"`, `"started_at"`, `"Started_At"`),
		"similar names":  with(`"schema"`, `"Totals": 1, "schema"`, `"pid"`, `"startTicks": "x", "pid"`),
		"repeated names": with(`"schema"`, `"processes": [{"kept": true}], "schema"`, `"pid"`, `"pid": 1, "pid"`),
		"later nulls":    with(`"cost"`, `"marks": null, "cost"`, `"start_ticks"`, `"pid": null, "start_ticks"`),
		"sorted keys":    string(sorted),
		"unknown fields": with(`"schema"`, `"x": [{"y": null}], "schema"`, `"pid"`, `"z": {}, "pid"`),
	} {
		if diff := cmp.Diff(read(t, original), read(t, variant)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func edited(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(reporttest.Minimal) }

func withTotals(fields string) string { return edited(`"leaked": 0`, `"leaked": 0, `+fields) }

func TestReadNamesTheCause(t *testing.T) {
	const huge = "9007199254740993"
	for _, c := range []struct{ input, cause string }{
		{"", "empty"},
		{" \r\n", "empty"},
		{"<html>", "not a brood report"},
		{"[1]", "not a brood report"},
		{`{"name": "x", "processes": 3}`, "not a brood report"},
		{`{"schema": "brood.diff/v1"}`, "not a brood report"},
		{`{"schema": 1}`, "not a brood report"},
		{`{"schema": "brood.report/v1"}`, `no "evidence"`},
		{edited(`"totals"`, `"sums"`), `no "totals"`},
		{edited("/v1", "/v2"), `schema "brood.report/v2" is newer`},
		{`{"totals": [], "job": {"started_at": 1}, "marks": {"a": {}}, "gates": 1, "processes": [1],
			"schema": "brood.report/v10"}`, `schema "brood.report/v10" is newer`},
		{reporttest.Minimal + "{}", "trailing"},
		{reporttest.Minimal + "done", "trailing"},
		{edited(`"pid": 4250,`, `"pid": 4250,,`), "invalid JSON"},
		{edited(`"parent": null`, `"parent": "b"`), "cyclic"},
		{edited(`"parent": "a"`, `"parent": "b"`), "cyclic"},
		{edited(`"id": "b"`, `"id": "a"`), "duplicate id"},
		{edited(`"id": "b"`, `"id": ""`), "no id"},
		{edited(`"parent": "a"`, `"parent": "c"`), `is "c", which is not among`},
		{edited(`"root": "a"`, `"root": "c"`), `is "c", which is not among`},
		{edited("231735296", "-1"), "processes[1].peak_private_bytes must be a whole number"},
		{edited("482344960", "18446744073709551616"), "totals.peak_private_bytes must be a whole number"},
		{edited("482344960", "18446744073709551615"), "out of range"},
		{edited(`"leaked": 0`, `"leaked": 0, "peak_memory_bytes": `+huge), `"totals" is out of range`},
		{edited(`"leaked": 0`, `"leaked": 0, "peak_memory_upper_bytes": `+huge), `"totals" is out of range`},
		{withTotals(`"peak_memory_lower_bytes": ` + huge), `"totals" is out of range`},
		{withTotals(`"peak_memory_lower_bytes": 2, "peak_memory_bytes": 1`), "not in rising order"},
		{withTotals(`"peak_memory_bytes": 2, "peak_memory_upper_bytes": 1`), "not in rising order"},
		{withTotals(`"peak_memory_lower_bytes": 2, "peak_memory_upper_bytes": 1`), "not in rising order"},
		{withTotals(`"peak_memory_doubts": [` + strings.Repeat(`"",`, 1000) + `""]`), "more than 1,000 entries"},
		{withTotals(`"peak_memory_doubts": ["` + strings.Repeat("x", 8193) + `"]`), "an entry of more than 8.00 KiB"},
		{edited(`"leaked": 0`, `"leaked": 0, "shared_bytes": `+huge), `"totals" is out of range`},
		{edited(`"leaked": 0`, `"leaked": 0, "peak_memory_at_ms": 1e300`), `"totals" is out of range`},
		{edited(`"leaked": 0`, `"leaked": 0, "peak_shared_bytes": -1`), "totals.peak_shared_bytes must be a whole number"},
		{edited(`"root": "a"`, `"root": "a", "peak_shared_bytes": `+huge), `"browsers" is out of range`},
		{edited(`"source": "bpf"`, `"marks": [{"peak_memory_bytes": `+huge+`}]`), `"marks" is out of range`},
		{edited(`"source": "bpf"`, `"leaks": [{"shared_bytes": `+huge+`}]`), `"leaks" is out of range`},
		{edited(`"source": "bpf"`, `"timeline": [{"shared_bytes": `+huge+`}]`), `"timeline" is out of range`},
		{edited(`"source": "bpf"`, `"at_memory_peak": [{"shared_bytes": `+huge+`}]`), `"at_memory_peak" is out of range`},
		{edited(`"source": "bpf"`, `"host": {"memory_limit_use": {"cache_bytes": `+huge+`}}`), `"host" is out of range`},
		{edited(`"source": "bpf"`, `"host": {"memory_room_bytes": `+huge+`}`), `"host" is out of range`},
		{edited(`"source": "bpf"`, `"job": {"stopped": {"memory_bytes": `+huge+`}}`), `"job.stopped" is out of range`},
		{edited(`"source": "bpf"`, `"job": {"stopped": {"level_bytes": `+huge+`}}`), `"job.stopped" is out of range`},
		{edited(`"source": "bpf"`, `"job": {"stopped": {"at_ms": 1e300}}`), `"job.stopped" is out of range`},
		{edited(`"source": "bpf"`, `"job": {"stopped": {"timeout_ms": 1e300}}`), `"job.stopped" is out of range`},
		{edited(`"source": "bpf"`, `"job": {"stopped": {"signal": -1}}`), "a signal of -1"},
		{edited(`"source": "bpf"`, `"job": {"stopped": {"running": [1]}}`), "job.stopped.running[0] must be a string"},
		{edited(`"leaked": false`, `"now": {"ports": [65536]}`), "processes[0].now.ports[0] must be a whole number in range"},
		{edited(`"leaked": false`, `"now": {"ports": [80, 0]}`), "a port of 0"},
		{edited(`"leaked": 0`, `"leaked": -1`), "out of range"},
		{edited(`"pid": 4250`, `"started_ms": 1e300, "pid": 4250`), "out of range"},
		{edited("4250", "4250.0"),
			"processes[1].pid must be a whole number without a point or an exponent, not this number 4250.0"},
		{edited(`"code": 0`, `"code": "0"`), "processes[0].exit.code must be a whole number in range, not this string"},
		{edited(`"leaked": false`, `"flags": [[]]`), "processes[0].flags[0] must be a string, not this array"},
		{edited(`"source": "bpf"`, `"marks": {"a": [1]}, "gates": 1`), "marks must be a list, not this object"},
		{edited(`"source": "bpf"`, `"job": {"started_at": 1}`), "job.started_at must be a string, not this number"},
		{edited(`"source": "bpf"`, `"job": {"started_at": "2026-01-02 03:04:05"}`), "job.started_at: not a time with a zone"},
		{edited(`"evidence": {`, `"evidence": null, "x": {`), `no "evidence"`},
		{`{"schema": "brood.report/v2", "totals": {`, "newer"},
		{`{"x": ` + strings.Repeat("[", 20_000), "max depth"},
	} {
		if _, err := report.Read(strings.NewReader(c.input)); err == nil || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%.200s\ngave %v, want %q", c.input, err, c.cause)
		}
	}
}

func TestEveryCutIsTruncated(t *testing.T) {
	t.Parallel()
	for n := 1; n < len(reporttest.Minimal) && !t.Failed(); n++ {
		_, err := report.Read(strings.NewReader(reporttest.Minimal[:n]))
		wantError(t, err, "truncated")
	}
}

func TestInvalidUTF8IsReplaced(t *testing.T) {
	if got := read(t, edited(`"bpf"`, "\"a\xffb\\ud800\"")).Source; got != "a\ufffdb\ufffd" {
		t.Errorf("source: %q", got)
	}
}

func TestReadReturnsTheSourcesOwnError(t *testing.T) {
	for _, n := range []int{0, 200, len(reporttest.Minimal)} {
		_, err := report.Read(io.MultiReader(strings.NewReader(reporttest.Minimal[:n]), iotest.ErrReader(os.ErrClosed)))
		if !errors.Is(err, os.ErrClosed) || err.Error() != os.ErrClosed.Error() {
			t.Errorf("after %d bytes: %v", n, err)
		}
	}
}

func TestLoadRefusesAHugeFileUnread(t *testing.T) {
	path := filepath.Join(t.TempDir(), "huge.json")
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Truncate(path, report.MaxFileBytes+1); err != nil {
		t.Fatal(err)
	}
	if _, err := report.Load(path); err == nil || !strings.Contains(err.Error(), "huge.json: too large") {
		t.Error(err)
	}
}

func TestAbsentFiguresAreUnknownOrDerived(t *testing.T) {
	r := read(t, reporttest.Minimal)
	if r.Totals.PeakAt != nil || r.Totals.CPU != nil || r.Processes[1].Label != "renderer" || r.Job.Root != "a" {
		t.Errorf("%+v", r)
	}
	r = read(t, edited(`"code": 0, "signal": null`, `"code": null, "signal": 11`, `"leaked": false`, `"leaked": true`))
	if r.Totals.Crashed != 2 || r.Totals.Leaked != 2 || len(r.Leaks) != 1 || len(r.Leaks[0].Members) != 2 {
		t.Errorf("totals %+v, leaks %+v", r.Totals, r.Leaks)
	}
}

func TestAnUnlistedProcessIsOneWarning(t *testing.T) {
	for list, edit := range map[string]func(*report.Report){
		"at_peak":        func(r *report.Report) { r.AtPeak[0].Process = "gone" },
		"at_memory_peak": func(r *report.Report) { r.AtMemoryPeak[0].Process = new("gone") },
		"job.stopped":    func(r *report.Report) { r.Job.Stopped = &report.Stopped{Running: []string{"p0", "gone"}} },
	} {
		r := reporttest.Counted()
		edit(r)
		savedTwice := read(t, encode(t, read(t, encode(t, r))))
		if got := savedTwice.Warnings; len(got) != 1 || !strings.Contains(got[0], list+` is "gone"`) {
			t.Errorf("%s: the warnings are %q", list, got)
		}
	}
}

func TestReadTakesADeepChain(t *testing.T) {
	t.Parallel()
	if r := read(t, encode(t, reporttest.Large(10_000, true))); len(r.Processes) != r.Totals.Processes {
		t.Errorf("read %d of %d processes", len(r.Processes), r.Totals.Processes)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(reporttest.Minimal)
	f.Add(encode(f, reporttest.Troubled()))
	f.Add(encode(f, reporttest.Sampled()))
	f.Fuzz(func(t *testing.T, input string) {
		r, err := report.Read(strings.NewReader(input))
		if err != nil {
			return
		}
		gate.Limits{MaxMemory: new(uint64), MaxRenderer: new(uint64), FailOnLeak: true, FailOnCrash: true}.Judge(r)
		if err := report.WriteJSON(io.Discard, r); err != nil {
			t.Error(err)
		}
	})
}
