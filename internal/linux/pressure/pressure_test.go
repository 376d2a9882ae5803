package pressure

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brood/brood/internal/linux/host"
)

// edit replaces old with new in a file of the fixture. If old is empty, it removes the file.
type edit struct{ file, old, new string }

func (e edit) apply(t *testing.T, root string) {
	t.Helper()
	path := filepath.Join(root, e.file)
	content, err := os.ReadFile(path)
	if err == nil && e.old == "" {
		err = os.Remove(path)
	} else if err == nil {
		err = os.WriteFile(path, []byte(strings.Replace(string(content), e.old, e.new, 1)), 0o644)
	}
	if err != nil || !strings.Contains(string(content), e.old) {
		t.Fatalf("%+v: %v", e, err)
	}
}

func fixture(t *testing.T, edits ...edit) string {
	root := t.TempDir()
	if err := os.CopyFS(root, os.DirFS("testdata/host")); err != nil {
		t.Fatal(err)
	}
	for _, e := range edits {
		e.apply(t, root)
	}
	return root
}

func TestLevels(t *testing.T) {
	low := edit{"meminfo", "8000000", "1600000"}
	stalled := edit{"pressure/memory", "full avg10=0.00", "full avg10=10.00"}
	halfSwapped := edit{"meminfo", "SwapFree:        4", "SwapFree:        2"}
	noSwap := edit{"meminfo", "4000000", "0"} // It applies to SwapTotal first, and then to SwapFree.
	for name, c := range map[string]struct {
		edits []edit
		want  Level
	}{
		"calm":                 {nil, Normal},
		"just above a tenth":   {[]edit{{"meminfo", "8000000", "1600001"}}, Normal},
		"a tenth":              {[]edit{low}, Warn},
		"almost stalled":       {[]edit{{"pressure/memory", "full avg10=0.00", "full avg10=9.99"}}, Normal},
		"stalled":              {[]edit{stalled}, Warn},
		"half of swap alone":   {[]edit{halfSwapped}, Normal},
		"stalled, half swap":   {[]edit{stalled, halfSwapped}, Warn},
		"low and stalled":      {[]edit{low, stalled}, Critical},
		"low and half of swap": {[]edit{low, halfSwapped}, Critical},
		"low without swap":     {[]edit{low, noSwap, noSwap, {file: "vmstat"}}, Warn},
		"low without PSI":      {[]edit{low, {file: "pressure/memory"}}, Warn},
		"no meminfo":           {[]edit{{file: "meminfo"}}, Unknown},
		"no MemAvailable":      {[]edit{{"meminfo", "MemAvailable", "MemOther"}}, Unknown},
		"MemAvailable twice":   {[]edit{{"meminfo", "MemFree", "MemAvailable"}}, Unknown},
		"another unit":         {[]edit{{"meminfo", "8000000 kB", "8 GB"}}, Unknown},
		"negative":             {[]edit{{"meminfo", "8000000", "-1"}}, Unknown},
		"more than all":        {[]edit{{"meminfo", "8000000", "80000000"}}, Unknown},
		"PSI is no number":     {[]edit{low, {"pressure/memory", "full avg10=0.00", "full avg10=Inf"}}, Unknown},
		"swap but no vmstat":   {[]edit{low, {file: "vmstat"}}, Unknown},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if got := Read(t.Context(), fixture(t, c.edits...)); got.Level != c.want || got.Reason == "" {
				t.Errorf("got %+v, want %s", got, c.want)
			}
		})
	}
}

func TestSwapIns(t *testing.T) {
	for after, want := range map[string]Level{"349": Normal, "1000000": Warn, "99": Unknown} {
		root := fixture(t)
		m, err := measure(host.Proc(root), func() error {
			edit{"vmstat", "pswpin 100", "pswpin " + after}.apply(t, root)
			return nil
		})
		if (err != nil) != (want == Unknown) || err == nil && m.reading().Level != want {
			t.Errorf("pswpin from 100 to %s: got %+v, %v; want %s", after, m, err, want)
		}
	}
}

func TestThisHost(t *testing.T) {
	if got := Read(t.Context(), "/proc"); got.Level == Unknown {
		t.Error(got.Reason)
	}
}

func TestThresholds(t *testing.T) {
	for name, want := range map[string]string{
		"warn": "warn critical", "critical": "critical", "any": "unknown normal warn critical",
	} {
		var threshold Threshold
		var got []string
		err := threshold.Set(name)
		for _, level := range []Level{Unknown, Normal, Warn, Critical} {
			if threshold.Permits(level) {
				got = append(got, level.String())
			}
		}
		if err != nil || strings.Join(got, " ") != want {
			t.Errorf("%s permits %v, %v", name, got, err)
		}
	}
}
