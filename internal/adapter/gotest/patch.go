package gotest

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

//go:embed hooks.go.txt
var hooks []byte

// An insertion puts calls of the hooks after a piece of package testing. It adds no line and no function, so failures
// and stack traces read as they would without it.
type insertion struct{ after, code string }

var insertions = []insertion{
	{"examples []InternalExample) *M {", `broodFindPipes()`},
	{"func tRunner(t *T, fn func(t *T)) {", `broodTell("run", &t.common); defer broodLeave(&t.common)`},
	{"func (t *T) Parallel() {", `broodTell("pause", &t.common); defer broodTell("run", &t.common)`},
	{"\t\tif len(t.sub) > 0 {", `broodAwaitSubtests(&t.common)`},
	{"func (t *T) report() {", `broodReport(&t.common)`},
	{"func fRunner(f *F, fn func(*F)) {", `broodTell("run", &f.common); defer broodLeave(&f.common)`},
	{"func (f *F) report() {", `broodReport(&f.common)`},
	{"func runExample(eg InternalExample) (ok bool) {",
		`broodSend("run", eg.Name); defer broodLeaveExample(eg.Name, &ok)`},
	{"m.timer = time.AfterFunc(*timeout, func() {", `broodSend("timeout", "")`},
}

// patchID changes whenever the patch does.
func patchID() string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(bytes.Clone(hooks), insertions)))
}

// patchArguments returns the compiler's arguments for package testing with the hooks. It writes their files to dir.
func patchArguments(args []string, dir string) ([]string, error) {
	var patched []string
	uses := map[insertion]int{}
	for _, arg := range args {
		if strings.HasSuffix(arg, ".go") {
			var err error
			if arg, err = patchFile(arg, dir, uses); err != nil {
				return nil, err
			}
		}
		patched = append(patched, arg)
	}
	for _, i := range insertions {
		if uses[i] != 1 {
			return nil, fmt.Errorf("package testing has %q %d times", i.after, uses[i])
		}
	}
	path := filepath.Join(dir, "brood_hooks.go")
	return append(patched, path), os.WriteFile(path, hooks, 0o666)
}

// patchFile returns the path of a copy with the insertions, or the file's own if none applies.
func patchFile(path, dir string, uses map[insertion]int) (string, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	source := string(content)
	for _, i := range insertions {
		uses[i] += strings.Count(source, i.after)
		source = strings.ReplaceAll(source, i.after, i.after+" "+i.code+";")
	}
	if len(source) == len(content) {
		return path, nil
	}
	original, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	copied := filepath.Join(dir, "brood_"+filepath.Base(path))
	return copied, os.WriteFile(copied, []byte("//line "+original+":1:1\n"+source), 0o666)
}
