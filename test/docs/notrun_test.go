package docs_test

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// notRun has the programs that would change the machine or start these tests
// again, and what is checked of their arguments instead.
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
			// make also hands its variables to the tests, as their environment.
			if !strings.Contains(makefiles, "$("+variable+")") && !strings.Contains(read(t, "test/matrix/*.go"), `"`+variable+`"`) {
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
		return // TestLibraryProgram runs these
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

func checkCopy(t *testing.T, args []string) {
	t.Helper()
	for _, source := range args[:len(args)-1] {
		if !strings.HasPrefix(source, "-") && !strings.Contains(read(t, "Makefile"), " -o "+source+" ") {
			glob(t, source)
		}
	}
}

// checkRelease needs the name of a file that scripts/dist writes. test/dist installs them.
func checkRelease(t *testing.T, args []string) {
	t.Helper()
	file := regexp.MustCompile(`\bdist/brood_[0-9.]+_(\w*)(?:amd64|arm64)(\.deb|\.tar\.gz)\b`).FindStringSubmatch(strings.Join(args, " "))
	if file == nil {
		t.Fatalf("%q names no file of a release", args)
	}
	// The script names an archive's directory first, and the archive after it.
	stem := "brood_${version}_" + file[1] + "$1"
	dist := read(t, "scripts/dist")
	if !strings.Contains(dist, stem+file[2]) && (!strings.Contains(dist, "name="+stem) || !strings.Contains(dist, "$name"+file[2])) {
		t.Errorf("scripts/dist writes no %s", file[0])
	}
}
