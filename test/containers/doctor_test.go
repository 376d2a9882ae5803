//go:build guest

package containers

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/brood/brood/internal/doctor"
)

// examine runs doctor in a container that has these flags of `docker run`.
func examine(t *testing.T, flags []string) doctor.Diagnosis {
	t.Helper()
	// Its status is 1 where tracking is not exact.
	printed, runErr := try("docker", slices.Concat([]string{"run", "--rm"}, withBrood, flags,
		[]string{image, "brood", "doctor", "--json"})...)
	var d doctor.Diagnosis
	if err := json.Unmarshal([]byte(printed), &d); err != nil {
		t.Fatalf("%v, and its output: %v", runErr, err)
	}
	return d
}

// advice returns each different fix in its order, as the flags that it gives `docker run`.
func advice(t *testing.T, d doctor.Diagnosis) (fixes []string) {
	t.Helper()
	for _, c := range d.Checks {
		if c.Fix == "" {
			continue
		}
		_, flags, isDocker := strings.Cut(c.Fix, "docker run ")
		if !isDocker {
			t.Fatalf("the fix for %s is not for a container: %s", c.Name, c.Fix)
		}
		if flags, _, _ = strings.Cut(flags, " IMAGE"); !slices.Contains(fixes, flags) {
			fixes = append(fixes, flags)
		}
	}
	return fixes
}

// Like Docker 20.10's default profile, this one allows bpf(2) only with CAP_SYS_ADMIN.
const oldSeccompProfile = `{"defaultAction": "SCMP_ACT_ALLOW", "syscalls": [
	{"names": ["bpf"], "action": "SCMP_ACT_ERRNO", "excludes": {"caps": ["CAP_SYS_ADMIN"]}}]}`

func TestDoctorsAdviceWorks(t *testing.T) {
	useDocker(t)
	startAgent(t)
	profile := filepath.Join(t.TempDir(), "seccomp.json")
	check(t, os.WriteFile(profile, []byte(oldSeccompProfile), 0o644))
	const mount, capabilities = "-v /run/brood:/run/brood:ro", "--cap-add BPF --cap-add PERFMON"

	for name, c := range map[string]struct {
		flags, forBPF string
		tryAgent      bool
	}{
		"root":         {"", capabilities, false},
		"plain user":   {"--user 1000", capabilities + " --user 0", true},
		"older filter": {capabilities + " --security-opt seccomp=" + profile, capabilities + " --cap-add SYS_ADMIN", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			before := examine(t, strings.Fields(c.flags))
			fixes := advice(t, before)
			if want := []string{mount, c.forBPF}; before.Source != doctor.Procfs || !slices.Equal(fixes, want) {
				t.Fatalf("got the source %s and the fixes %q, want procfs and %q", before.Source, fixes, want)
			}
			follow := func(fix string, want doctor.Source) {
				after := examine(t, strings.Fields(c.flags+" "+fix))
				if after.Source != want || len(advice(t, after)) > 0 {
					t.Errorf("with %s, want the source %s and no more advice; got %+v", fix, want, after)
				}
			}
			if c.tryAgent {
				follow(fixes[0], doctor.Agent)
			}
			follow(fixes[1], doctor.BPF)
		})
	}
}
