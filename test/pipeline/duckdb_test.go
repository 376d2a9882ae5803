//go:build browsers

package pipeline

import (
	"encoding/json"
	"errors"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/brood/brood/internal/testkit"
)

func TestRealDuckDBRunsTheDocsQuery(t *testing.T) {
	duckdb := testkit.NeedProgram(t, "duckdb")
	// Without a network, DuckDB cannot fetch an extension that the recipe would then depend on.
	if !testkit.InPIDNamespace(t, "--net") {
		return
	}
	dir := testkit.TempDir(t)
	record(t, dir+"/main/1", "cart:40 mail:20", "export:100")
	record(t, dir+"/main/2", "mail:20", "export:100 cart:60")
	page, err := os.ReadFile(filepath.Join(testkit.RepoRoot(t), "docs/pipelines.md"))
	err = errors.Join(err, os.WriteFile(dir+"/main/1/results.json", []byte("[1, // not JSON"), 0o644),
		os.CopyFS(dir+"/main/older", os.DirFS(filepath.Join(testkit.RepoRoot(t), "testdata/reports"))))
	if err != nil {
		t.Fatal(err)
	}
	query := regexp.MustCompile("(?s)```sql\n(.*?)```").FindSubmatch(page)[1]
	cmd := testkit.Command(t, duckdb, "-json", "-c", string(query))
	cmd.Dir, cmd.Stderr = dir, os.Stderr
	out, err := cmd.Output()
	var rows []struct {
		Job, Test string
		Runs      int
		GrewMiB   float64 `json:"grew_mib"`
	}
	if err := errors.Join(err, json.Unmarshal(out, &rows)); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	want := map[string]float64{"cart": 60, "mail": 20, "export": 100}
	for _, row := range rows {
		if row.Job == "e2e: sh" && row.Runs == 2 && math.Abs(row.GrewMiB-want[row.Test]) < 10 {
			delete(want, row.Test)
		}
	}
	if len(want) > 0 {
		t.Errorf("no row has %v in:\n%s", want, out)
	}
}
