package testkit

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestNamespaceInitCollectsOrphans(t *testing.T) {
	t.Run("a subtest (with odd characters)", func(t *testing.T) {
		if !InPIDNamespace(t) {
			return
		}
		if os.Getppid() != 1 {
			t.Errorf("the test's parent is %d, want init", os.Getppid())
		}
		orphan, err := exec.Command("sh", "-c", "sleep 0.05 & printf $!").Output()
		must(t, err)
		Eventually(t, "init to collect the orphan", func() bool {
			_, err := os.Stat("/proc/" + string(orphan))
			return err != nil
		})
	})
}

func TestNamespaceHasLoopback(t *testing.T) {
	if !InPIDNamespace(t, "--net") {
		return
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	conn, err := net.Dial("tcp", listener.Addr().String())
	must(t, err)
	must(t, conn.Close())
}

func TestPlainUserHoldsOnlyWhatIsGiven(t *testing.T) {
	NeedRoot(t)
	status, err := AsUser(exec.Command("cat", "/proc/self/status"), PlainUser, unix.CAP_BPF).Output()
	must(t, err)
	for _, want := range []string{
		fmt.Sprintf("Uid:\t%d\t", PlainUser),
		fmt.Sprintf("CapEff:\t%016x\n", uint64(1)<<unix.CAP_BPF),
	} {
		if !strings.Contains(string(status), want) {
			t.Errorf("no %q in:\n%s", want, status)
		}
	}
}

func TestPlainUserReadsPublicCopy(t *testing.T) {
	NeedRoot(t)
	private := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(private, []byte("content"), 0o600))
	public := Public(t, private)
	defer os.RemoveAll(filepath.Dir(public))
	if got, err := AsUser(exec.Command("cat", public), PlainUser).Output(); string(got) != "content" {
		t.Errorf("read %q, %v", got, err)
	}
}

func TestPublicCopyOutlastsAMountOverTheOriginal(t *testing.T) {
	if !InPIDNamespace(t) {
		return
	}
	const original = "/var/tmp/file"
	cover := func() { must(t, unix.Mount("tmpfs", filepath.Dir(original), "tmpfs", 0, "mode=1777")) }
	cover()
	must(t, os.WriteFile(original, []byte("content"), 0o644))
	public := Public(t, original)
	defer os.RemoveAll(filepath.Dir(public))
	cover()
	if got, err := os.ReadFile(public); string(got) != "content" {
		t.Errorf("read %q, %v", got, err)
	}
}
