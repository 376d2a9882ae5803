package report_test

import (
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/brood/brood/internal/report"
)

// scale divides both the reader's limits and the sizes of the floods that test them.
const scale = 50

func readScaled(input string) (*report.Report, error) {
	return report.ReadScaled(strings.NewReader(input), scale)
}

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got the error %v, want %q", err, words)
	}
}

// withList returns a report whose one list has n entries. A # in the entry becomes its number.
func withList(name, entry string, n int) string {
	entries := slices.Repeat([]string{entry}, n)
	for i := 0; i < n && strings.Contains(entry, "#"); i++ {
		entries[i] = strings.ReplaceAll(entry, "#", fmt.Sprint(i))
	}
	const frame = `{"schema":"brood.report/v1","evidence":{},"totals":{},"processes":[{"id":"a"}],%q:[%s]}`
	return fmt.Sprintf(frame, name, strings.Join(entries, ","))
}

// shortestEntries has, for each list of objects, the shortest entry that the schema allows.
var shortestEntries = map[string]string{
	"gates":          `{"name":"","verdict":"passed","value":0,"limit":0,"message":"","processes":[]}`,
	"at_peak":        `{"process":"a","private_bytes":0}`,
	"at_memory_peak": `{"process":"a","private_bytes":0,"shared_bytes":0}`,
	"browsers":       `{"root":"a","processes":0,"peak_rss_bytes":0,"peak_private_bytes":0}`,
	"marks":          `{"name":"","processes":0,"peak_private_bytes":0,"leaked":0}`,
	"leaks":          `{"root":"a","owner":"a","members":[],"outcome":"left"}`,
	"deaths":         `{"process":"1","cause":"oom","sender":null}`,
	"stuck":          `{"verdict":"busy","since_ms":0,"links":[]}`,
	"limits":         `{"resource":"disk","process":"a","mark":null,"at_ms":0,"count":1,"detail":""}`,
	"zombies":        `{"process":"a","parent_pid":0,"parent_name":""}`,
	"profiles":       `{"path":"","removed":true}`,
	"timeline":       `{"at_ms":0,"processes":0,"rss_bytes":0,"private_bytes":0,"private_bytes_by_role":{}}`,
	"cpu_timeline":   `{"at_ms":0,"used":0,"waiting":0}`,
	"folded":         `{"executable":"","processes":0}`,
	"containers": `{"id":"a","name":null,"client":"a","processes":0,"peak_memory_bytes":0,` +
		`"leaked":true,"oom_killed":true}`,
	"processes": `{"id":"#","pid":1,"start_ticks":0,"parent":null,"browser":null,"role":null,` +
		`"peak_rss_bytes":0,"peak_private_bytes":0,"leaked":true,"exit":null}`,
}

// eachListOfObjects finds the lists by reflection, so that a new one is tested too.
func eachListOfObjects(t *testing.T, test func(t *testing.T, name string, entry reflect.Type)) {
	for field := range reflect.TypeFor[report.Report]().Fields() {
		if field.Type.Kind() == reflect.Slice && field.Type.Elem().Kind() == reflect.Struct {
			name := field.Tag.Get("json")
			t.Run(name, func(t *testing.T) { test(t, name, field.Type.Elem()) })
		}
	}
}

func TestAFloodOfEmptyEntriesIsRefusedEarly(t *testing.T) {
	check := func(t *testing.T, name, entry string, scale int) {
		input := withList(name, entry, 1_200_000/scale)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := report.ReadScaled(strings.NewReader(input), int64(scale))
		runtime.ReadMemStats(&after)
		wantError(t, err, fmt.Sprintf("too large: %q has too many entries", name))
		// This counts the garbage of a growing list too.
		if allocated := int(after.TotalAlloc - before.TotalAlloc); allocated > 150<<20/scale {
			t.Errorf("%s: allocated %d KiB", entry, allocated>>10)
		}
	}
	eachListOfObjects(t, func(t *testing.T, name string, _ reflect.Type) {
		check(t, name, "{}", scale)
		check(t, name, "null", scale)
	})
	t.Run("at the real limits", func(t *testing.T) { check(t, "processes", "{}", 1) })
}

func TestAFloodOfEmptySpansIsRefused(t *testing.T) {
	marks := func(span string) string {
		return withList("marks", `{"spans":[`+strings.Repeat(span+",", 200_000/scale)+span+`]}`, 1)
	}
	_, err := readScaled(marks("{}"))
	wantError(t, err, `"spans" has too many entries`)
	if _, err := readScaled(marks(`{"started_ms":0,"ended_ms":0}`)); err != nil {
		t.Error(err)
	}
}

func TestTheShortestValidEntriesAreRead(t *testing.T) {
	eachListOfObjects(t, func(t *testing.T, name string, entry reflect.Type) {
		if size := int(entry.Size()); 2*size > 7*len(shortestEntries[name]) {
			t.Fatalf("%s takes %d bytes in memory, so a long list of it would be refused", shortestEntries[name], size)
		}
		if _, err := readScaled(withList(name, shortestEntries[name], 5<<20/scale/int(entry.Size()))); err != nil {
			t.Error(err)
		}
	})
}

func TestListsAreBounded(t *testing.T) {
	const limit = report.MaxListEntries / scale
	if r, err := readScaled(withList("warnings", `""`, limit)); err != nil || len(r.Warnings) != limit {
		t.Errorf("a full list: %v", err)
	}
	_, err := readScaled(withList("warnings", `""`, limit+1))
	wantError(t, err, `too large: "warnings" has more than 40,000 entries`)
}

func TestRolesAreBounded(t *testing.T) {
	for name, entry := range map[string]string{
		"timeline":  `{"private_bytes_by_role":{"role#":1}}`,
		"processes": `{"id":"#","role":"role#"}`,
	} {
		read(t, withList(name, entry, 64))
		_, err := report.Read(strings.NewReader(withList(name, entry, 65)))
		wantError(t, err, "more than 64 roles")
	}
}

func TestNamesThatViewsRepeatAreBounded(t *testing.T) {
	for _, c := range []struct{ list, field string }{
		{"processes", "label"}, {"processes", "role"}, {"processes", "peak_mark"}, {"containers", "name"},
	} {
		withName := func(length int) string {
			return withList(c.list, fmt.Sprintf(`{"id":"a",%q:%q}`, c.field, strings.Repeat("x", length)), 1)
		}
		read(t, withName(4096))
		_, err := report.Read(strings.NewReader(withName(4097)))
		wantError(t, err, c.list+"[0] has a name of more than 4.00 KiB")
	}
	// A label that the reader derives must not make it refuse the report.
	read(t, withList("processes", `{"id":"a","name":"node","script":"`+strings.Repeat("検", 5000)+`"}`, 1))
}
