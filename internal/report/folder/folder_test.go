package folder

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/reporttest"
)

// read returns the names of the reports and of the damaged files in a folder with these files.
func read(t *testing.T, contents map[string]string) (reports, damaged string, err error) {
	t.Helper()
	t.Chdir(t.TempDir())
	// The user names a link to the folder, in which a pipe and a loop must not hold brood up.
	err = errors.Join(os.Mkdir("real", 0o755), os.Symlink("real", "in"), os.Symlink(".", "real/loop"),
		syscall.Mkfifo("real/pipe.json", 0o644))
	for name, content := range contents {
		path := filepath.Join("real", name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644))
	}
	if err != nil {
		t.Fatal(err)
	}
	files, err := List("in")
	if err != nil {
		return "", "", err
	}
	var names []string
	failures, err := Reader{}.Read(files, func(f File, _ *report.Report) { names = append(names, f.Path) })
	return strings.Join(names, " "), fmt.Sprint(failures), err
}

func forms(t *testing.T) (written, sorted, utf16 string) {
	t.Helper()
	var out bytes.Buffer
	var fields map[string]any
	err := errors.Join(report.WriteJSON(&out, reporttest.Counted()), json.Unmarshal(out.Bytes(), &fields))
	byKey, sortErr := json.MarshalIndent(fields, "", "  ")
	utf16, encodeErr := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(out.String())
	if err := errors.Join(err, sortErr, encodeErr); err != nil {
		t.Fatal(err)
	}
	return out.String(), string(byKey), utf16
}

func TestOtherProgramsFilesArePassedOver(t *testing.T) {
	written, sorted, utf16 := forms(t)
	schema, err := os.ReadFile("../../../docs/report.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	reports, damaged, err := read(t, map[string]string{
		"a/b/1.json": written, "2.JSON": sorted, "dir.json/3.json": utf16,
		"report.html": written, "._1.json": "\x00\x05", "package.json": `{"name": "x"}`, "list.json": "[1]",
		"none.json":     "{}",
		"tsconfig.json": "{ // a comment\n}", "lines.json": "{\"a\":1}\n{\"a\":2}\n", "cut.json": `{"suites": [`,
		"diff.json": `{"schema": "brood.diff/v1", "roles_at_peak": []}`, "schema.json": string(schema),
	})
	if reports != "in/2.JSON in/a/b/1.json in/dir.json/3.json" || damaged != "[]" || err != nil {
		t.Errorf("got the reports %s, the damaged %s, and %v", reports, damaged, err)
	}
}

func TestALinkedFolderIsReadOnce(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := errors.Join(os.MkdirAll("runs/1", 0o755), os.Mkdir("elsewhere", 0o755),
		os.WriteFile("runs/1/r.json", nil, 0o644), os.WriteFile("elsewhere/r.json", nil, 0o644),
		os.Symlink("../elsewhere", "runs/2"), os.Symlink("1", "runs/latest")); err != nil {
		t.Fatal(err)
	}
	if files, err := List("runs"); fmt.Sprint(Paths(files)) != "[runs/1/r.json runs/2/r.json]" {
		t.Errorf("got %v, %v", files, err)
	}
}

func TestADamagedReportIsNamed(t *testing.T) {
	written, sorted, utf16 := forms(t)
	for name, content := range map[string]string{
		"empty": "", "zeros": strings.Repeat("\x00", 999), "cut early": written[:9], "cut": written[:len(written)/2],
		"sorted and cut": sorted[:len(sorted)/9], "UTF-16 and cut": utf16[:999], "after a log": "npm run\n" + written,
		"twice": written + written, "newer": strings.Replace(written, "report/v1", "report/v2", 1),
	} {
		reports, damaged, err := read(t, map[string]string{"good.json": written, "x/bad.json": content})
		if reports != "in/good.json" || !strings.HasPrefix(damaged, "[read in/x/bad.json: ") || err != nil {
			t.Errorf("%s: got the reports %s, the damaged %s, and %v", name, reports, damaged, err)
		}
	}
}

func TestAFolderWithoutAReportIsAnError(t *testing.T) {
	for _, contents := range []map[string]string{nil, {"reports.zip": "PK"}, {"package.json": `{"name": "x"}`}} {
		if _, _, err := read(t, contents); err == nil || !strings.Contains(err.Error(), "the folder in has no report") {
			t.Errorf("%v: %v", contents, err)
		}
	}
}
