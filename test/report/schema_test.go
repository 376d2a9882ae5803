package report

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/reporttest"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

func parse(t *testing.T, path string) any {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	return value
}

// strictSchema is the published schema, but closed to the fields that it does
// not describe.
func strictSchema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	var seal func(any)
	seal = func(node any) {
		object, _ := node.(map[string]any)
		for _, child := range object {
			seal(child)
		}
		if object["properties"] != nil {
			object["additionalProperties"] = false
		}
	}
	document := parse(t, "../../docs/report.schema.json")
	seal(document)
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	if err := compiler.AddResource("report.schema.json", document); err != nil {
		t.Fatal(err)
	}
	return compiler.MustCompile("report.schema.json")
}

func TestRealReportsMatchTheSchema(t *testing.T) {
	testkit.NeedRoot(t)
	if !testkit.InPIDNamespace(t) {
		return
	}
	for _, source := range []string{"bpf", "procfs"} {
		flags := []string{
			"--source", source, "--grace", "200ms", "--kill-leaks", "--max-memory", "1G", "--fail-on-leak", "--full-argv",
		}
		const script = `"$0" mark first; /bin/true; "$0" mark second; sleep 60 &`
		job := broodtest.New(t, broodtest.Options{Flags: flags}, "sh", "-c", script, testkit.Brood(t))
		result := job.Start().Wait()
		if result.Status != 123 || len(result.Leaks) != 1 || source == "bpf" && len(result.Marks) != 2 {
			t.Errorf("%s: status %d, leaks %+v, marks %+v\n%s", source, result.Status, result.Leaks, result.Marks, result.Stderr)
		}
		if err := strictSchema(t).Validate(parse(t, job.ReportPath())); err != nil {
			t.Errorf("%s: %v", source, err)
		}
	}
}

func TestSchemaRefusesWrongValues(t *testing.T) {
	schema := strictSchema(t)
	err := schema.Validate(parse(t, broodtest.WriteReport(t, reporttest.Troubled(), t.TempDir()+"/r.json")))
	if err != nil {
		t.Error(err)
	}
	for _, edit := range [][2]string{
		{"", ""}, {`"signal": null`, `"signal": 9`}, {"4250", `"4250"`}, {`"renderer"`, `"tab"`}, {`"leaked": 0,`, ""},
	} {
		value, err := jsonschema.UnmarshalJSON(strings.NewReader(strings.Replace(reporttest.Minimal, edit[0], edit[1], 1)))
		if err != nil {
			t.Fatal(err)
		}
		if err := schema.Validate(value); (err == nil) != (edit[0] == "") {
			t.Errorf("edit %q: %v", edit, err)
		}
	}
}

func TestAStoppedJobMatchesTheSchema(t *testing.T) {
	for _, stopped := range []report.Stopped{
		{Cause: report.StoppedByMemory, LevelBytes: new(uint64(1 << 30)), Marks: []string{"first"}},
		{Cause: report.StoppedByTimeout, Timeout: new(report.Millis(500))},
		{Cause: report.StoppedBySignal, Signal: new(15)},
	} {
		r := reporttest.Troubled()
		r.Job.Stopped = &stopped
		r.Host.RoomBytes = new(uint64(2 << 30))
		r.Processes[0].Now = &report.Now{Ports: []uint16{8080}, HoldsOutput: new(true)}
		if err := strictSchema(t).Validate(parse(t, broodtest.WriteReport(t, r, t.TempDir()+"/r.json"))); err != nil {
			t.Errorf("%s: %v", stopped.Cause, err)
		}
	}
}
