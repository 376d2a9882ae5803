package action_test

import (
	"path/filepath"
	"reflect"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/brood/brood/internal/testkit"
)

// test/containers runs the manifest with Podman, which has no taints.
func TestTheDaemonSetToleratesEveryTaint(t *testing.T) {
	var set struct {
		Spec struct {
			Template struct {
				Spec struct{ Tolerations []map[string]string }
			}
		}
	}
	must(t, yaml.Unmarshal([]byte(read(t, filepath.Join(testkit.RepoRoot(t), "deploy/kubernetes/daemonset.yaml"))), &set))
	// A toleration with no key and no effect matches all of them.
	if got := set.Spec.Template.Spec.Tolerations; !reflect.DeepEqual(got, []map[string]string{{"operator": "Exists"}}) {
		t.Errorf("the tolerations are %v", got)
	}
}
