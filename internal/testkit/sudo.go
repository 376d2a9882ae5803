package testkit

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

// SudoPassword is that of the account that [AllowSudo] makes up.
const SudoPassword = "open sesame"

const sudoPasswordHash = "$6$brood$" +
	"amyDZk4oMl1mydr6.JfRnPJgHTrzi6Y1DF2A9n81bLVyFsmyms4tKuYRh3OBbWTUgIALSDpQWWU/9vy82L05o/"

// AllowSudo gives uid an account, and the real sudo a policy of one rule for it,
// such as "NOPASSWD: ALL". It works only inside [InPIDNamespace], whose mounts
// hide the machine's own files and leave them untouched.
func AllowSudo(t testing.TB, uid int, rule string) {
	t.Helper()
	if os.Getenv(insideVariable) == "" {
		t.Fatal("AllowSudo needs InPIDNamespace")
	}
	NeedProgram(t, "sudo")
	dir := TempDir(t)
	cover := func(path, content string, mode os.FileMode) {
		file := filepath.Join(dir, filepath.Base(path))
		must(t, os.WriteFile(file, []byte(content), mode))
		must(t, unix.Mount(file, path, "", unix.MS_BIND, ""))
	}
	passwd := fmt.Sprintf("root:*:0:0::/root:/bin/sh\ntester:%s:%d:%[2]d::/tmp:/bin/sh\n", sudoPasswordHash, uid)
	cover("/etc/passwd", passwd, 0o644)
	// With these, sudo writes nothing and asks no name server.
	cover("/etc/sudoers", "Defaults env_reset, use_pty, !fqdn, !syslog, !lecture, !admin_flag, timestamp_timeout=0, "+
		fmt.Sprintf("timestampdir=%s/ts, lecture_status_dir=%[1]s/lectured\ntester ALL=(root) %s\n", dir, rule), 0o440)
}
