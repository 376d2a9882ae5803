// Package leaks tests brood's handling of leaks with real browsers, harnesses
// and drivers, each test in namespaces of its own.
package leaks

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/brood/brood/internal/leak"
	"github.com/brood/brood/internal/linux/pressure"
	"github.com/brood/brood/internal/linux/process"
	"github.com/brood/brood/internal/reap"
	"github.com/brood/brood/internal/report"
	"github.com/brood/brood/internal/report/findings"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/procfs"
)

// temp is, inside a test, an empty file system of its own.
const temp = "/var/tmp"

// fakeVariable passes the path of the compiled testdata/fake.c to the runs in namespaces.
const fakeVariable = "BROOD_TEST_FAKE_BROWSER"

func TestMain(m *testing.M) {
	if os.Getenv(fakeVariable) == "" {
		dir, err := os.MkdirTemp("/tmp", "brood-") // $TMPDIR may be a directory that tests mount over.
		if err != nil {
			log.Fatal(err)
		}
		defer os.RemoveAll(dir)
		_ = os.Setenv(fakeVariable, dir+"/fake")
		if output, err := exec.Command("gcc", "-o", dir+"/fake", "testdata/fake.c").CombinedOutput(); err != nil {
			log.Printf("compile fake.c: %v\n%s", err, output) // The tests that need it skip or fail.
		}
	}
	m.Run()
}

// host is a test inside its namespaces.
type host struct{ *testing.T }

// isolate runs body alone in new PID, mount and network namespaces.
func isolate(t *testing.T, body func(host)) {
	t.Helper()
	// Or every run in a namespace would build brood again.
	if err := os.Setenv("BROOD_BINARY", testkit.Brood(t)); err != nil {
		t.Fatal(err)
	}
	t.Parallel()
	if !testkit.InPIDNamespace(t, "--net") {
		return
	}
	h := host{t}
	// The mount below may hide the checkout, so all that lies there is looked up now.
	brood, testdata := testkit.Brood(t), testkit.TempDir(t)
	h.must(os.CopyFS(testdata, os.DirFS("testdata")))
	paths = map[string]string{"brood": brood, "testdata": testdata}
	if modules := filepath.Join(testkit.RepoRoot(t), ".cache/node/node_modules"); exists(modules) {
		paths["node"], paths["modules"] = testkit.Node(t), testkit.NodeModules(t)
	}
	h.must(syscall.Mount("tmpfs", temp, "tmpfs", 0, "mode=1777"))
	body(h)
}

var paths map[string]string

func (h host) needNode() {
	h.Helper()
	testkit.Need(h, paths["modules"] != "", "the npm packages in testdata/node; `make node-modules` installs them")
}

func (h host) must(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func (h host) mkdir(path string) string {
	h.Helper()
	h.must(os.MkdirAll(path, 0o755))
	return path
}

func (h host) write(path, content string) string {
	h.Helper()
	h.must(os.WriteFile(path, []byte(content), 0o755))
	return path
}

// cover shows other content in place of a file, in this test's mount namespace.
func (h host) cover(path, content string) {
	h.Helper()
	stand := h.write(filepath.Join(temp, strings.ReplaceAll(path, "/", "_")), content)
	h.must(syscall.Mount(stand, path, "", syscall.MS_BIND, ""))
}

const displaySockets = "/tmp/.X11-unix"

// isolateDisplays keeps the sockets of displays to the test's namespaces.
func (h host) isolateDisplays() {
	if os.Mkdir(displaySockets, 0o755) == nil {
		h.must(os.Chmod(displaySockets, 0o777|os.ModeSticky))
	}
	h.must(syscall.Mount("tmpfs", displaySockets, "tmpfs", 0, "mode=1777"))
}

// display starts one that only this test sees.
func (h host) display() {
	h.isolateDisplays()
	h.detach(testkit.NeedProgram(h, "Xvfb"), ":7", "-nolock", "-noreset", "-nolisten", "tcp")
	testkit.Eventually(h, "the display", func() bool { return exists(displaySockets + "/X7") })
	h.must(os.Setenv("DISPLAY", ":7"))
}

// joinService shows a process as a member of a systemd service.
func (h host) joinService(pid int, service string) {
	h.Helper()
	h.cover(fmt.Sprintf("/proc/%d/cgroup", pid), "0::/system.slice/"+service+"\n")
}

// startBelowInit runs a command in a PID namespace whose init is named tini.
func (h host) startBelowInit(argv ...string) {
	h.Helper()
	h.must(os.Symlink(testkit.NeedProgram(h, "timeout"), temp+"/tini"))
	h.must(h.command(append([]string{"unshare", "--pid", "--fork", temp + "/tini", "600"}, argv...)...).Start())
}

// fake returns a copy of the fake browser, testdata/fake.c, under the given name.
func (h host) fake(name string) string {
	h.Helper()
	testkit.NeedProgram(h, "gcc")
	return h.install(os.Getenv(fakeVariable), name)
}

// sleeper returns a copy of sleep(1) under the given name.
func (h host) sleeper(name string) string {
	h.Helper()
	return h.install(testkit.NeedProgram(h, "sleep"), name)
}

func (h host) install(program, name string) string {
	h.Helper()
	path := filepath.Join(temp, name)
	if !exists(path) {
		h.must(testkit.Command(h, "install", "-D", program, path).Run())
	}
	return path
}

func (h host) command(argv ...string) *exec.Cmd {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir = temp
	cmd.Env = append(cmd.Environ(), "TMPDIR="+temp, "HOME="+temp, "XDG_CONFIG_HOME=", "BROOD_SOCKET="+temp+"/no-agent", "NODE_PATH="+paths["modules"])
	return cmd
}

// detach starts a program and leaves it to init.
func (h host) detach(argv ...string) int { return h.detachAs(0, argv...) }

func (h host) detachAs(uid int, argv ...string) int {
	h.Helper()
	cmd := h.command(append([]string{"sh", "-c", `"$@" >/dev/null 2>&1 & echo $!`, "sh"}, argv...)...)
	if uid != 0 {
		testkit.AsUser(cmd, uid)
	}
	output, err := cmd.Output()
	h.must(err)
	pid, err := strconv.Atoi(strings.TrimSpace(string(output)))
	h.must(err)
	return pid
}

// orphan detaches a fake browser, and waits until it has that many processes.
func (h host) orphan(processes int, flags ...string) findings.Tree {
	h.Helper()
	return h.awaitTree(h.detach(append([]string{h.fake("fake")}, flags...)...), processes)
}

// harness starts a script of testdata, and waits until it drives its browser.
func (h host) harness(uid int, script string, args ...string) *exec.Cmd {
	h.Helper()
	h.needNode()
	cmd := h.command(slices.Concat([]string{paths["node"], filepath.Join(paths["testdata"], script)}, args, testkit.OfflineFlags(uid))...)
	if uid != 0 {
		testkit.AsUser(cmd, uid)
	}
	output, err := cmd.StdoutPipe()
	h.must(err)
	cmd.Stderr = os.Stderr
	h.must(cmd.Start())
	if line, _ := bufio.NewReader(output).ReadString('\n'); line != "ready\n" {
		h.Fatalf("%s printed %q", script, line)
	}
	return cmd
}

func (h host) kill(cmd *exec.Cmd) {
	h.Helper()
	h.must(cmd.Process.Kill())
	_, err := cmd.Process.Wait()
	h.must(err)
}

func (h host) dial(address string) *net.TCPConn {
	h.Helper()
	var conn net.Conn
	testkit.Eventually(h, "a listener at "+address, func() bool {
		conn, _ = net.Dial("tcp", address)
		return conn != nil
	})
	h.Cleanup(func() { _ = conn.Close() })
	return conn.(*net.TCPConn)
}

// lenient lifts all that flags can lift, and lets an hour pass.
func lenient() leak.Options {
	return leak.Options{
		Rules:  leak.Rules{MinFootprint: new(uint64), Pressure: pressure.Any},
		Uptime: func() time.Duration { return process.Uptime() + time.Hour },
	}
}

func (h host) scan(opts leak.Options) []findings.Tree {
	h.Helper()
	found, err := leak.Scan(h.Context(), opts)
	h.must(err)
	return found.Trees
}

func (h host) only(opts leak.Options) findings.Tree {
	h.Helper()
	trees := h.scan(opts)
	if len(trees) != 1 {
		h.Fatalf("want one tree, got %s", dump(trees))
	}
	return trees[0]
}

func (h host) awaitTree(root, processes int) (tree findings.Tree) {
	h.Helper()
	testkit.Eventually(h, fmt.Sprintf("a tree of %d processes at %d", processes, root), func() bool {
		trees := h.scan(lenient())
		i := slices.IndexFunc(trees, func(t findings.Tree) bool { return t.RootPID == root && t.Processes >= processes })
		if i >= 0 {
			tree = trees[i]
		}
		return i >= 0
	})
	return tree
}

// expect waits until the only tree has this verdict and exactly these blockers.
func (h host) expect(opts leak.Options, verdict findings.Verdict, blockers ...findings.Blocker) findings.Tree {
	h.Helper()
	for deadline := time.Now().Add(testkit.Patience); ; time.Sleep(20 * time.Millisecond) {
		trees := h.scan(opts)
		if len(trees) == 1 && trees[0].Verdict == verdict && slices.Equal(trees[0].BlockedBy, blockers) {
			return trees[0]
		}
		if time.Now().After(deadline) {
			h.Fatalf("want one tree, %s and blocked by %v; got %s", verdict, blockers, dump(trees))
		}
	}
}

func (h host) reap(opts leak.Options) []findings.Result {
	h.Helper()
	results, err := reap.Run(h.Context(), reap.Options{Options: opts, Yes: true, RemoveProfiles: true})
	h.must(err)
	return results.Trees
}

// reapAll expects one tree, ended, and no process left but the test's.
func (h host) reapAll(opts leak.Options) findings.Result {
	h.Helper()
	results := h.reap(opts)
	if len(results) != 1 || results[0].Outcome != report.Ended {
		h.Fatalf("want one tree ended, got %s", dump(results))
	}
	if left := h.others(); len(left) > 0 {
		h.Fatalf("%d processes survived, such as %+v", len(left), left[0])
	}
	return results[0]
}

// reapNothing expects that reap signals no process of any tree.
func (h host) reapNothing(opts leak.Options) {
	h.Helper()
	for _, r := range h.reap(opts) {
		if r.Outcome != report.Left || !r.Root().MayRun() || len(r.Removals) > 0 {
			h.Fatalf("want the tree left alone, got %s", dump(r))
		}
	}
}

// others lists the live processes but for init and the test.
func (h host) others() (others []procfs.Stat) {
	h.Helper()
	pids, err := procfs.Default().PIDs()
	h.must(err)
	for _, pid := range pids {
		if stat, err := procfs.Default().Stat(pid); err == nil && !stat.Ended() && pid != 1 && pid != os.Getpid() {
			others = append(others, stat)
		}
	}
	return others
}

// brood runs the binary, and returns its output and status.
func (h host) brood(uid int, args ...string) (output string, status int) {
	h.Helper()
	return h.broodWith(uid, nil, args...)
}

func (h host) broodWith(uid int, capabilities []uintptr, args ...string) (output string, status int) {
	h.Helper()
	cmd := h.command(append([]string{paths["brood"]}, args...)...)
	if uid != 0 {
		testkit.AsUser(cmd, uid, capabilities...)
	}
	var combined bytes.Buffer
	cmd.Stdout, cmd.Stderr = &combined, &combined
	if err := cmd.Run(); cmd.ProcessState == nil {
		h.Fatal(err)
	}
	h.Logf("$ brood %s\n%s", strings.Join(args, " "), &combined)
	return combined.String(), cmd.ProcessState.ExitCode()
}

func (h host) contains(output string, wants ...string) {
	h.Helper()
	for _, want := range wants {
		if !strings.Contains(output, want) {
			h.Errorf("want %q in:\n%s", want, output)
		}
	}
}

func count(tree findings.Tree, role string) (n int) {
	for _, m := range tree.Members {
		if m.Role != nil && *m.Role == role {
			n++
		}
	}
	return n
}

func dump(value any) string {
	data, _ := json.Marshal(value)
	return string(data[:min(len(data), 6000)])
}
