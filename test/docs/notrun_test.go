package docs_test

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// notRun lists the programs that would change the machine or start these tests again.
// The test checks their arguments instead of running them.
var notRun = map[string]func(t *testing.T, args []string){
	"make":      checkMake,
	"go":        checkGo,
	"install":   checkCopy,
	"cp":        checkCopy,
	"apt":       checkRelease,
	"tar":       checkRelease,
	"systemctl": func(t *testing.T, args []string) { glob(t, "deploy/"+args[len(args)-1]+".service") },
}

func checkMake(t *testing.T, args []string) {
	t.Helper()
	makefiles := read(t, "Makefile", "mk/*.mk")
	for _, arg := range args {
		if variable, _, ok := strings.Cut(arg, "="); ok {
			// make also passes its variables to the tests, in their environment.
			readByTests := strings.Contains(read(t, "test/matrix/*.go"), `"`+variable+`"`)
			if !strings.Contains(makefiles, "$("+variable+")") && !readByTests {
				t.Errorf("nothing reads make's variable %s", variable)
			}
		} else if !strings.Contains(makefiles, "\n"+arg+":") {
			t.Errorf("make has no target %q", arg)
		}
	}
}

func checkGo(t *testing.T, args []string) {
	t.Helper()
	if args[0] == "mod" {
		return // TestLibraryProgram runs these.
	}
	at := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "./") })
	if at < 0 {
		t.Fatalf("go %q names no package", args)
	}
	source := read(t, path.Join(args[at], "*.go"))
	for flag, prefix := range map[string]string{"-run": "Test", "-bench": "Benchmark"} {
		if i := slices.Index(args, flag); i >= 0 && args[i+1] != "^$" {
			names := captures(regexp.MustCompile(`(?m)^func (`+prefix+`\w*)`), source)
			if !slices.ContainsFunc(names, regexp.MustCompile(args[i+1]).MatchString) {
				t.Errorf("%s %s selects nothing in %s", flag, args[i+1], args[at])
			}
		}
	}
}

// checkCopy verifies that each source file is in the repository, or is built by the Makefile.
func checkCopy(t *testing.T, args []string) {
	t.Helper()
	for _, source := range args[:len(args)-1] {
		if !strings.HasPrefix(source, "-") && !strings.Contains(read(t, "Makefile"), " -o "+source+" ") {
			glob(t, source)
		}
	}
}

var releaseFile = regexp.MustCompile(`\bdist/brood_[0-9.]+_(\w*)(?:amd64|arm64)(\.deb|\.tar\.gz)\b`)

// checkRelease verifies that the arguments name a file that scripts/dist writes. test/dist installs those files.
func checkRelease(t *testing.T, args []string) {
	t.Helper()
	file := releaseFile.FindStringSubmatch(strings.Join(args, " "))
	if file == nil {
		t.Fatalf("%q names no file of a release", args)
	}
	stem := "brood_${version}_" + file[1] + "$1"
	extension := file[2]
	dist := read(t, "scripts/dist")
	// For an archive, the script first sets $name to the stem, and adds the extension later.
	inTwoSteps := strings.Contains(dist, "name="+stem) && strings.Contains(dist, "$name"+extension)
	if !strings.Contains(dist, stem+extension) && !inTwoSteps {
		t.Errorf("scripts/dist writes no %s", file[0])
	}
}
