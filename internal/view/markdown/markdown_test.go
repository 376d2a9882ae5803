package markdown

import (
	"errors"
	"regexp"
	"strings"
	"testing"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/diff"
	"github.com/brood/brood/internal/report/reporttest"
)

func TestReportHasTheAnswer(t *testing.T) {
	var out strings.Builder
	if err := Write(&out, reporttest.Troubled(), MaxBytes); err != nil {
		t.Fatal(err)
	}
	for _, phrase := range []string{
		"**400 MiB** at 4.2 s", "1.00 GiB", "❌ failed", "unproven", "the ring was full", "server (pid 1007)",
		"OOM-killed", "pays by card",
	} {
		if !strings.Contains(out.String(), phrase) {
			t.Errorf("no %q in:\n%s", phrase, &out)
		}
	}
}

func TestEscape(t *testing.T) {
	for name, want := range map[string]string{
		"a.spec.ts:12 (pid 3)":     "a.spec.ts:12 (pid 3)",
		"<b>&amp;":                 "&lt;b&gt;&amp;amp;",
		"a|b\\|`*_~$![c](d)":       "a\\|b\\\\\\|\\`\\*\\_\\~\\$\\!\\[c\\](d)",
		"a\nb\x1b":                 `a\\nb\\x1b`,
		"http://a www.b @c #1 :x:": `http\:&#8288;//a www\.&#8288;b \@&#8288;c \#&#8288;1 \:&#8288;x:`,
	} {
		if got := escape(name); got != want {
			t.Errorf("escape(%q) = %q, want %q", name, got, want)
		}
	}
}

func TestNamesStayText(t *testing.T) {
	r := reporttest.Named(reporttest.Attack)
	var out strings.Builder
	changes := diff.Compare(reporttest.Clean(), r)
	if err := errors.Join(Write(&out, r, MaxBytes), WriteDiff(&out, changes, MaxBytes)); err != nil {
		t.Fatal(err)
	}
	live := regexp.MustCompile("(?m)<img|</script|[^\\\\]\\]\\(|http://|^\\s*::|##\\[|[\x1b\u009b\u202e\u2028]|[^\\\\]`")
	if found := live.FindString(out.String()); found != "" {
		t.Errorf("%q is live in:\n%s", found, &out)
	}
}

func TestRoomIsNeverExceeded(t *testing.T) {
	r := reporttest.Named(strings.Repeat("<", 4096))
	for _, room := range []int{MaxBytes, 60_000, 5000, 200} {
		var out strings.Builder
		if err := Write(&out, r, room); err != nil || out.Len() > room || !strings.Contains(out.String(), "400 MiB") {
			t.Errorf("room %d: wrote %d bytes, %v", room, out.Len(), err)
		}
	}
	if err := Write(&strings.Builder{}, r, 10); !errors.Is(err, ErrNoRoom) {
		t.Errorf("without room: %v", err)
	}
}

func TestMemoryIsTheHeadline(t *testing.T) {
	r := reporttest.Sampled()
	r.Totals.SharedBytes = new(uint64(96 << 20))
	r.Leaks = []report.Leak{{Root: "p1", PrivateBytes: new(uint64(18 << 20)), Outcome: report.Left}}
	var out strings.Builder
	if err := Write(&out, r, MaxBytes); err != nil {
		t.Fatal(err)
	}
	for _, phrase := range []string{
		"### brood: sampled peak of 600 MiB", "| **600 MiB** at 1.4 s | 200 MiB | 400 MiB | 400 MiB at 4.2 s |",
		"anywhere from 550 MiB upwards: memory was only sampled",
		"120 MiB page cache", "96.0 MiB in tmpfs", "| 18.0 MiB | 18.0 MiB | unknown |",
		"| 600 MiB | 200 MiB | 400 MiB | logs in |",
		"| 540 MiB | 340 MiB | 400 MiB | chromium", "| 400 MiB | shared memory |",
	} {
		if !strings.Contains(out.String(), phrase) {
			t.Errorf("no %q in:\n%s", phrase, &out)
		}
	}
}
