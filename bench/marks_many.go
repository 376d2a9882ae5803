package main

import (
	"fmt"
	"os"
	"strings"
	"syscall"

	"github.com/brood/brood/internal/report"
)

// suiteScript sends the messages of $0 tests that pass.
var suiteScript = `say() { printf 'sh` + strings.Repeat(`\0`, 14) + `brood:mark\0%s\0' "$1" >/proc/self/comm; }
	i=0
	while [ $((i += 1)) -le "$0" ]; do
		say "Ttests/unit/test_module_$((i / 100)).py::TestSomething::test_with_a_long_name[case-$i]"; say =passed; say -
	done`

// manyMarks has a shell send the messages of a large suite, and measures each command that takes its report.
func manyMarks(e *env) (figures []figure, err error) {
	tests := e.sized(200_000)
	path := e.file("many.json")
	for _, args := range [][]string{
		{"run", "--source", "bpf", "--json", path, "--checkpoint", "5s", "--", "sh", "-c", suiteScript, fmt.Sprint(tests)},
		{"report", path, "--html", e.file("many.html"), "--markdown", e.file("many.md")},
		{"diff", path, path, path, path, "--max-mark-growth", "20%"},
	} {
		cmd := e.command(e.brood(args...)...)
		if output, err := cmd.CombinedOutput(); err != nil {
			return nil, fmt.Errorf("brood %s: %w\n%s", args[0], err, output)
		}
		state := cmd.ProcessState
		figures = append(figures,
			mebibytes("`brood "+args[0]+"`: peak RSS", uint64(state.SysUsage().(*syscall.Rusage).Maxrss)<<10),
			millis("`brood "+args[0]+"`: CPU, with that of any job", state.UserTime()+state.SystemTime()))
	}
	r, err := report.Load(path)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	figures = append(figures, mebibytes("the report", uint64(info.Size())))
	return append(figures, count("its tests", len(r.Marks)).always(tests)), nil
}
