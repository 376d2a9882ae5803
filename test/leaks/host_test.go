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

	"github.com/brood/brood/internal/report/findings"
	"github.com/brood/brood/internal/testkit"
	"github.com/brood/brood/procfs"
)

// temp is where each test gets an empty file system of its own.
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

// host is a test, and the machine that it sees inside its namespaces.
type host struct{ *testing.T }

// isolate runs body beside the other tests, in new PID, mount and network namespaces.
func isolate(t *testing.T, body func(host)) {
	t.Helper()
	// Without this, every run in a namespace would build brood again.
	if err := os.Setenv("BROOD_BINARY", testkit.Brood(t)); err != nil {
		t.Fatal(err)
	}
	t.Parallel()
	if !testkit.InPIDNamespace(t, "--net") {
		return
	}
	h := host{t}
	// The mount below may hide the checkout, so everything in it is looked up first.
	paths.brood = testkit.Brood(t)
	paths.testdata = testkit.TempDir(t)
	h.must(os.CopyFS(paths.testdata, os.DirFS("testdata")))
	if _, err := exec.LookPath("node"); err == nil {
		paths.node = testkit.Node(t)
	}
	if exists(filepath.Join(testkit.RepoRoot(t), ".cache/node/node_modules")) {
		paths.modules = testkit.NodeModules(t)
	}
	h.must(syscall.Mount("tmpfs", temp, "tmpfs", 0, "mode=1777"))
	body(h)
}

// paths is set by isolate. node and modules are empty unless they are installed.
var paths struct{ brood, testdata, node, modules string }

func (h host) needNode() {
	h.Helper()
	testkit.Need(h, paths.node != "", "Node.js")
}

func (h host) needNodeModules() {
	h.Helper()
	h.needNode()
	testkit.Need(h, paths.modules != "", "the npm packages in testdata/node; `make node-modules` installs them")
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

// mountOver replaces a file's content, in this test's mount namespace only.
func (h host) mountOver(path, content string) {
	h.Helper()
	replacement := h.write(filepath.Join(temp, strings.ReplaceAll(path, "/", "_")), content)
	h.must(syscall.Mount(replacement, path, "", syscall.MS_BIND, ""))
}

const displaySockets = "/tmp/.X11-unix"

// isolateDisplays gives the test its own directory for the sockets of X displays.
func (h host) isolateDisplays() {
	if os.Mkdir(displaySockets, 0o755) == nil {
		h.must(os.Chmod(displaySockets, 0o777|os.ModeSticky))
	}
	h.must(syscall.Mount("tmpfs", displaySockets, "tmpfs", 0, "mode=1777"))
}

// startDisplay starts an X display that only this test sees.
func (h host) startDisplay() {
	h.isolateDisplays()
	h.detach(testkit.NeedProgram(h, "Xvfb"), ":7", "-nolock", "-noreset", "-nolisten", "tcp")
	testkit.Eventually(h, "the display", func() bool { return exists(displaySockets + "/X7") })
	h.must(os.Setenv("DISPLAY", ":7"))
}

// joinService makes a process appear to be a member of a systemd service.
func (h host) joinService(pid int, service string) {
	h.Helper()
	h.mountOver(fmt.Sprintf("/proc/%d/cgroup", pid), "0::/system.slice/"+service+"\n")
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
	cmd.Env = append(cmd.Environ(), "TMPDIR="+temp, "HOME="+temp, "XDG_CONFIG_HOME=",
		"BROOD_SOCKET="+temp+"/no-agent", "NODE_PATH="+paths.modules)
	return cmd
}

// detach starts a program as an orphan, whose parent is init, and returns its PID.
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

// orphanBrowser detaches a fake browser, and waits until it has that many processes.
func (h host) orphanBrowser(processes int, flags ...string) findings.Tree {
	h.Helper()
	return h.awaitTree(h.detach(append([]string{h.fake("fake")}, flags...)...), processes)
}

// startHarness starts a script in testdata, and waits until it drives its browser.
func (h host) startHarness(uid int, script string, args ...string) *exec.Cmd {
	h.Helper()
	h.needNodeModules()
	node := []string{paths.node, filepath.Join(paths.testdata, script)}
	cmd := h.command(slices.Concat(node, args, testkit.OfflineFlags(uid))...)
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

// otherProcesses lists the live processes, except for init and the test.
func (h host) otherProcesses() (others []procfs.Stat) {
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
	cmd := h.command(append([]string{paths.brood}, args...)...)
	if uid != 0 {
		testkit.AsUser(cmd, uid, capabilities...)
	}
	var combined bytes.Buffer
	cmd.Stdout, cmd.Stderr = &combined, &combined
	err := cmd.Run()
	if cmd.ProcessState == nil {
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

func dump(value any) string {
	data, _ := json.Marshal(value)
	return string(data[:min(len(data), 6000)])
}
