package action_test

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"go/version"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/internal/testkit/broodtest"
)

func TestBuildsBrood(t *testing.T) {
	t.Parallel()
	s := rootStep(t, inputs{"brood": "", "run": `brood mark "$GOOS"; true`})
	s.Args[1] = filepath.Join(testkit.RepoRoot(t), readMetadata(t).Runs.Main)
	s.Env = slices.Concat(os.Environ(), s.Env, goCaches(t), []string{"PATH=" + os.Getenv("PATH"), "GOOS=windows"})
	s.finish(0)
	if marks := broodtest.ReadReport(t, s.output("json")).Marks; len(marks) != 1 || marks[0].Name != "windows" {
		t.Errorf("marks are %+v; want the command to find brood, and the job's own GOOS", marks)
	}
}

// goCaches lets the action build brood from the caches that the tests were built from.
func goCaches(t *testing.T) []string {
	t.Helper()
	out, err := testkit.Command(t, "go", "env", "GOCACHE", "GOMODCACHE").Output()
	must(t, err)
	dirs := strings.Split(string(out), "\n")
	return []string{"GOCACHE=" + dirs[0], "GOMODCACHE=" + dirs[1]}
}

// fakeGo is a go command that says who has built brood.
func fakeGo(t *testing.T, release, who string) string {
	t.Helper()
	return fmt.Sprintf(`#!/bin/sh
[ "$1" != version ] || exec echo go version go%s linux/amd64
while [ "$1" != -o ]; do shift; done
echo built by %s with GOTOOLCHAIN=$GOTOOLCHAIN
ln -s '%s' "$2"
`, release, who, testkit.Brood(t))
}

const fakeVersion = "v0.0.1-go1.99.0.linux-" + runtime.GOARCH

// packToolchain returns a toolchain's module, and its checksum as Go defines it.
func packToolchain(t *testing.T, goCommand string) (archive []byte, sum string) {
	t.Helper()
	files := map[string]string{"bin/go": goCommand, "VERSION": "go1.99.0", "src/_go.mod": "module std"}
	var packed bytes.Buffer
	writer, list := zip.NewWriter(&packed), sha256.New()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		path := "golang.org/toolchain@" + fakeVersion + "/" + name
		file, err := writer.Create(path)
		must(t, err)
		_, err = file.Write([]byte(files[name]))
		must(t, err)
		fmt.Fprintf(list, "%x  %s\n", sha256.Sum256([]byte(files[name])), path)
	}
	must(t, writer.Close())
	return packed.Bytes(), "h1:" + base64.StdEncoding.EncodeToString(list.Sum(nil))
}

func TestAGoIsFoundOrFetched(t *testing.T) {
	t.Parallel()
	archive, sum := packToolchain(t, fakeGo(t, "1.99.0", "the pinned Go"))
	forged, _ := packToolchain(t, fakeGo(t, "1.99.0", "a forger"))
	served := map[string][]byte{"good": archive, "forged": forged, "cut": archive[:len(archive)/2]}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name, path, _ := strings.Cut(r.URL.Path[1:], "/")
		_, password, _ := r.BasicAuth()
		if path != "golang.org/toolchain/@v/"+fakeVersion+".zip" || served[name] == nil || password != "s3cret" {
			http.NotFound(w, r)
			return
		}
		_, _ = w.Write(served[name])
	}))
	t.Cleanup(proxy.Close)

	for name, c := range map[string]struct {
		onPath, inCache, proxies string
		status                   int
		want                     string
	}{
		"on the PATH":       {"1.100.0", "1.99.0", "off", 0, "built by PATH with GOTOOLCHAIN=local"},
		"in the tool cache": {"1.20.14", "1.99.0", "off", 0, "built by the cache"},
		"too old":           {"1.9.7", "1.25.3", "PROXY/none,PROXY/good/,direct", 0, "built by the pinned Go"},
		"none":              {"", "", "PROXY/good", 0, "built by the pinned Go"},
		"forged":            {"", "", "PROXY/forged", 125, "do not have the pinned checksum"},
		"cut short":         {"", "", "PROXY/cut", 125, "only a part"},
		"no proxy":          {"", "", "off", 125, "GOPROXY has no proxy"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := rootStep(t, inputs{"brood": "", "track": "off"})
			write := func(name, content string) {
				must(t, os.MkdirAll(filepath.Dir(s.path(name)), 0o755))
				// A file that this process has written cannot be run while another test's fork has it open.
				writer := testkit.Command(t, "sh", "-c", `cat >"$0" && chmod +x "$0"`, s.path(name))
				writer.Stdin = strings.NewReader(content)
				must(t, writer.Run())
			}
			write("the action/deploy/action/toolchain.sum", "golang.org/toolchain "+fakeVersion+" "+sum+"\n")
			write("bin/ln", "#!/bin/sh\nexec /bin/ln \"$@\"\n")
			write("bin/echo", "#!/bin/sh\necho \"$@\"\n")
			if c.onPath != "" {
				write("bin/go", fakeGo(t, c.onPath, "PATH"))
				arch := strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
				write("tools/go/"+c.inCache+"/"+arch+"/bin/go", fakeGo(t, c.inCache, "the cache"))
			}
			proxies := strings.ReplaceAll(c.proxies, "PROXY", strings.Replace(proxy.URL, "//", "//user:s3cret@", 1))
			s.Env = append(s.Env,
				"PATH="+s.path("bin"), "RUNNER_TOOL_CACHE="+s.path("tools"), "GOPROXY="+proxies, "GOTOOLCHAIN=go1.21.0")
			s.finish(c.status)
			log := s.log()
			if !strings.Contains(log, c.want) || strings.Contains(log, "s3cret") || strings.Contains(log, "a forger") {
				t.Errorf("want %q, no password and no forger's Go:\n%s", c.want, log)
			}
			_, err := os.Stat(strings.TrimSpace(read(t, s.path("path"))) + "/brood")
			if (err == nil) != (c.status == 0) {
				t.Errorf("brood on the later steps' PATH: %v", err)
			}
		})
	}
}

func TestThePinnedGoCanBuildBrood(t *testing.T) {
	t.Parallel()
	repo := testkit.RepoRoot(t)
	needed := regexp.MustCompile(`(?m)^go (\S+)$`).FindStringSubmatch(read(t, repo+"/go.mod"))[1]
	for _, arch := range []string{"amd64", "arm64"} {
		pattern := regexp.MustCompile(`(?m)^golang.org/toolchain v0.0.1-(go[\d.]+)\.linux-` + arch + ` h1:\S{44}$`)
		pin := pattern.FindStringSubmatch(read(t, repo+"/deploy/action/toolchain.sum"))
		if pin == nil || version.Compare(pin[1], "go"+needed) < 0 {
			t.Errorf("go.mod needs Go %s, and toolchain.sum has %q for %s", needed, pin, arch)
		}
	}
}
