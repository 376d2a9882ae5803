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

// withList is a report whose one list has n entries. A # in the entry becomes its number.
func withList(name, entry string, n int) string {
	entries := slices.Repeat([]string{entry}, n)
	for i := 0; i < n && strings.Contains(entry, "#"); i++ {
		entries[i] = strings.ReplaceAll(entry, "#", fmt.Sprint(i))
	}
	return fmt.Sprintf(`{"schema":"brood.report/v1","evidence":{},"totals":{},"processes":[{"id":"a"}],%q:[%s]}`, name, strings.Join(entries, ","))
}

// leastEntries has, for each list of objects, the shortest entry that the schema allows.
var leastEntries = map[string]string{
	"gates":          `{"name":"","verdict":"passed","value":0,"limit":0,"message":"","processes":[]}`,
	"at_peak":        `{"process":"a","private_bytes":0}`,
	"at_memory_peak": `{"process":"a","private_bytes":0,"shared_bytes":0}`,
	"browsers":       `{"root":"a","processes":0,"peak_rss_bytes":0,"peak_private_bytes":0}`,
	"containers":     `{"id":"a","name":null,"client":"a","processes":0,"peak_memory_bytes":0,"leaked":true,"oom_killed":true}`,
	"marks":          `{"name":"","processes":0,"peak_private_bytes":0,"leaked":0}`,
	"leaks":          `{"root":"a","owner":"a","members":[],"outcome":"left"}`,
	"deaths":         `{"process":"1","cause":"oom","sender":null}`,
	"zombies":        `{"process":"a","parent_pid":0,"parent_name":""}`,
	"profiles":       `{"path":"","removed":true}`,
	"timeline":       `{"at_ms":0,"processes":0,"rss_bytes":0,"private_bytes":0,"private_bytes_by_role":{}}`,
	"folded":         `{"executable":"","processes":0}`,
	"processes": `{"id":"#","pid":1,"start_ticks":0,"parent":null,"browser":null,"role":null,` +
		`"peak_rss_bytes":0,"peak_private_bytes":0,"leaked":true,"exit":null}`,
}

// eachListOfObjects goes by the type, so that no new list is overlooked.
func eachListOfObjects(t *testing.T, test func(t *testing.T, name string, entry reflect.Type)) {
	for field := range reflect.TypeFor[report.Report]().Fields() {
		if field.Type.Kind() == reflect.Slice && field.Type.Elem().Kind() == reflect.Struct {
			name := field.Tag.Get("json")
			t.Run(name, func(t *testing.T) { test(t, name, field.Type.Elem()) })
		}
	}
}

func TestAFloodOfEmptyEntriesIsRefusedEarly(t *testing.T) {
	eachListOfObjects(t, func(t *testing.T, name string, _ reflect.Type) {
		for _, entry := range []string{"{}", "null"} {
			if entry == "null" && name != "processes" {
				continue // One list shows that, and each takes seconds under the race detector.
			}
			input := withList(name, entry, 1_200_000)
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, err := report.Read(strings.NewReader(input))
			runtime.ReadMemStats(&after)
			if want := fmt.Sprintf("too large: %q has too many entries", name); err == nil || !strings.HasPrefix(err.Error(), want) {
				t.Errorf("%s: got %v, want %s", entry, err, want)
			}
			// This counts the garbage of a growing list too.
			if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 150<<20 {
				t.Errorf("%s: allocated %d MiB", entry, allocated>>20)
			}
		}
	})
}

func TestAFloodOfEmptySpansIsRefused(t *testing.T) {
	marks := func(span string) string {
		return withList("marks", `{"spans":[`+strings.Repeat(span+",", 200_000)+span+`]}`, 1)
	}
	if _, err := report.Read(strings.NewReader(marks("{}"))); err == nil || !strings.Contains(err.Error(), `"spans" has too many entries`) {
		t.Errorf("got %v", err)
	}
	read(t, marks(`{"started_ms":0,"ended_ms":0}`))
}

func TestTheLeastValidEntriesAreRead(t *testing.T) {
	eachListOfObjects(t, func(t *testing.T, name string, entry reflect.Type) {
		if size := int(entry.Size()); size > 3*len(leastEntries[name]) {
			t.Fatalf("%d bytes in memory are too many for %s: a long list of these would be refused", size, leastEntries[name])
		}
		read(t, withList(name, leastEntries[name], 5<<20/int(entry.Size())))
	})
}

func TestRolesAreBounded(t *testing.T) {
	for name, entry := range map[string]string{"timeline": `{"private_bytes_by_role":{"role#":1}}`, "processes": `{"id":"#","role":"role#"}`} {
		read(t, withList(name, entry, 64))
		if _, err := report.Read(strings.NewReader(withList(name, entry, 65))); err == nil || !strings.Contains(err.Error(), "more than 64 roles") {
			t.Errorf("%s: %v", name, err)
		}
	}
}
