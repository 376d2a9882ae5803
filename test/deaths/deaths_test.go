// Package deaths_test checks with real runtimes which ends brood takes for deaths, although they look like exits.
package deaths_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

var (
	nowhere *int
	hoard   [][]byte
)

func TestMain(m *testing.M) {
	broodtest.Main(m, map[string]func([]string) error{
		"fault": func([]string) error { return fmt.Errorf("read %d", *nowhere) },
		"recover-and-fail": func([]string) error {
			recoverFromFault()
			return errors.New("an assertion has failed")
		},
		"recover-and-panic": func([]string) error {
			recoverFromFault()
			panic("an assertion has failed")
		},
		"hoard": func([]string) error {
			for range 64 {
				hoard = append(hoard, make([]byte, 64<<20)) // The pages are never touched.
			}
			return nil
		},
	})
}

func recoverFromFault() {
	defer func() { fmt.Fprint(os.Stderr, recover()) }()
	*nowhere = 1
}

// end is a command and its status. how is the words for its death, and empty if it must have none.
type end struct {
	command []string
	status  int
	how     string
	limits  int
}

func checkEnds(t *testing.T, ends map[string]end) {
	t.Helper()
	testkit.NeedRoot(t)
	for name, want := range ends {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			options := broodtest.Options{Flags: []string{"--source", "bpf"}}
			result := broodtest.New(t, options, append([]string{"prlimit", "--core=0"}, want.command...)...).Start().Wait()
			var deaths []string
			for _, d := range result.Deaths {
				deaths = append(deaths, string(d.Cause)+": "+d.How(result.Index().Process(d.Process)))
			}
			if result.Status != want.status || strings.Join(deaths, "; ") != want.how || len(result.Limits) != want.limits {
				t.Errorf("status %d, deaths %q, limits %+v\n%s", result.Status, deaths, result.Limits, result.Stderr)
			}
		})
	}
}

func withDataLimit(command ...string) []string {
	return append([]string{"--data=536870912"}, command...)
}

func compile(t *testing.T, compiler string, args ...string) {
	t.Helper()
	if output, err := testkit.Command(t, testkit.NeedProgram(t, compiler), args...).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", compiler, err, output)
	}
}

func TestGo(t *testing.T) {
	t.Parallel()
	checkEnds(t, map[string]end{
		"a fault":           {broodtest.Helper(t, "fault"), 2, "fault: crashed with SIGSEGV and exited 2", 0},
		"a later failure":   {broodtest.Helper(t, "recover-and-fail"), 1, "", 0},
		"a later panic":     {broodtest.Helper(t, "recover-and-panic"), 2, "", 0},
		"no memory is left": {withDataLimit(broodtest.Helper(t, "hoard")...), 2, "memory: ran out of memory and exited 2", 1},
	})
}

func TestJava(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	compile(t, "javac", "-d", dir, "testdata/Heap.java")
	java := func(args ...string) []string {
		return append([]string{"java", "-cp", dir, "-Xmx16m", "-XX:+ExitOnOutOfMemoryError", "Heap"}, args...)
	}
	script := append([]string{"sh", "-c", `output=$("$@"); echo "$output"; exit 3`, "sh"}, java("relay")...)
	checkEnds(t, map[string]end{
		"a full heap":          {java(), 3, "memory: ran out of heap and exited 3", 0},
		"another JVM's output": {script, 3, "", 0},
	})
}

func TestNode(t *testing.T) {
	t.Parallel()
	node := func(script string) []string {
		return []string{testkit.NeedProgram(t, "node"), "--max-old-space-size=32", "-e", script}
	}
	const fill = "for (const all = [];;) all.push(new Array(10000).fill(0.5))"
	// That is what Jest does. A real worker may abort first, so this one only prints V8's words.
	const impatient = `const child = require('child_process').spawn(process.execPath, ['-e', %s]);
		child.stderr.once('data', () => child.kill())`
	const lastWords = `require('fs').writeSync(2, '\n<--- Last few GCs --->\n'); setTimeout(() => {}, 60000)`
	const refuse = "try { Buffer.alloc(1e9) } catch {};"
	// No script can make V8's compiler run out on cue, so this one only ends as that does.
	const compilerGivesUp = `require('fs').writeSync(2, 'Fatal process out of memory: Zone');
		process.kill(process.pid, 'SIGTRAP')`
	// The function of this module reads beyond its memory, which V8 learns from a SIGSEGV.
	const trap = `const hex = '0061736d010000000105016000017f030201000503010000070501016600000a0901070041002802000b';
		const { f } = new WebAssembly.Instance(new WebAssembly.Module(Buffer.from(hex, 'hex'))).exports;
		try { f() } catch { process.exit(7) }`
	checkEnds(t, map[string]end{
		"a full heap": {node(fill), 134, "fault: ran out of heap and died of SIGABRT", 0},
		"a heap that may not grow": {
			// Otherwise the compiler's thread would sometimes be the first to run out.
			[]string{
				"--data=268435456", testkit.NeedProgram(t, "node"), "--single-threaded", "--max-old-space-size=1000", "-e", fill,
			}, 134, "memory: ran out of memory and died of SIGABRT", 1,
		},
		"a compiler without memory": {
			withDataLimit(node(refuse + compilerGivesUp)...), 133, "memory: ran out of memory and died of SIGTRAP", 1,
		},
		"its words without a refusal": {node(compilerGivesUp), 133, "fault: died of SIGTRAP", 0},
		"a heap that is full after a refusal": {
			withDataLimit(node(refuse + "setTimeout(() => { " + fill + " }, 1100)")...), 134,
			"fault: ran out of heap and died of SIGABRT", 1,
		},
		"a parent that does not wait for the abort": {
			node(fmt.Sprintf(impatient, strconv.Quote(lastWords))), 0, "memory: ran out of heap and died of SIGTERM", 0,
		},
		"a large abort": {node("Buffer.alloc(60 << 20, 1); process.abort()"), 134, "fault: died of SIGABRT", 0},
		"a trap":        {node(trap), 7, "", 0},
	})
}

func TestPython(t *testing.T) {
	t.Parallel()
	python := func(script string) []string { return []string{testkit.NeedProgram(t, "python3"), "-c", script} }
	const caught = "try: bytearray(%s)\nexcept MemoryError: pass\nassert False"
	const logged = "import traceback\ntry: bytearray(1 << 30)\nexcept MemoryError: traceback.print_exc()\nassert False"
	checkEnds(t, map[string]end{
		"no memory is left": {withDataLimit(python("bytearray(1 << 30)")...), 1, "memory: ran out of memory and exited 1", 1},
		"a later failure":   {withDataLimit(python(fmt.Sprintf(caught, "1 << 30"))...), 1, "", 1},
		"a logged error":    {withDataLimit(python(logged)...), 1, "", 1},
		"a probe":           {python(fmt.Sprintf(caught, "1 << 60")), 1, "", 0},
		"no refusal":        {python("raise MemoryError"), 1, "", 0},
	})
}

func TestNativeCode(t *testing.T) {
	t.Parallel()
	plain := filepath.Join(t.TempDir(), "plain")
	sanitized := filepath.Join(t.TempDir(), "sanitized")
	compile(t, "g++", "-o", plain, "testdata/native.cc")
	compile(t, "g++", "-o", sanitized, "-fsanitize=address", "testdata/native.cc")
	checkEnds(t, map[string]end{
		// The sanitizers of older compilers fail to start under some random layouts of the address space.
		"a sanitizer": {[]string{"setarch", "-R", sanitized}, 1, "fault: crashed with SIGSEGV and exited 1", 0},
		"bad_alloc":   {withDataLimit(plain, "allocate"), 134, "memory: ran out of memory and died of SIGABRT", 1},
	})
}
