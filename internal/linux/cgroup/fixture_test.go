package cgroup

import (
	"os"
	"testing"
	"testing/fstest"
)

// files maps paths to their content, without the last newline.
type files = map[string]string

// v2 and v1 return a line of mountinfo.
func v2(root, at string) string {
	return "30 20 0:26 " + root + " " + at + " rw - cgroup2 cgroup2 rw\n"
}

func v1(root, at, controllers string) string {
	return "31 20 0:27 " + root + " " + at + " rw shared:9 - cgroup cgroup rw," + controllers + "\n"
}

// makeRoot returns the root directory of a host on which process 7 is in the given cgroup.
func makeRoot(t *testing.T, cgroup, mounts string, others files) string {
	tree := fstest.MapFS{"proc/7/cgroup": {Data: []byte(cgroup + "\n")}, "proc/self/mountinfo": {Data: []byte(mounts)}}
	for name, content := range others {
		tree[name] = &fstest.MapFile{Data: []byte(content + "\n")}
	}
	root := t.TempDir()
	if err := os.CopyFS(root, tree); err != nil {
		t.Fatal(err)
	}
	return root
}
