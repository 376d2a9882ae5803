package adapter

import (
	"os"
	"strings"
	"testing"
)

func TestEachAdapterIsOneFile(t *testing.T) {
	for _, a := range All {
		text := a.Text()
		standsAlone := !strings.Contains(text, `require("./`) && strings.Count(text, "class Marks") == 1
		if !standsAlone || !strings.Contains(a.Line, strings.TrimSuffix(a.File, ".py")) {
			t.Errorf("%s:\n%s", a.File, text)
		}
	}
}

func TestOnlyBroodsOwnFileIsReplaced(t *testing.T) {
	a := All[0]
	const earlier = "// An earlier adapter.\n"
	for name, c := range map[string]struct {
		text    string
		want    Result
		refusal string
	}{
		"the same":         {a.Text(), Unchanged, ""},
		"saved on Windows": {"\ufeff" + strings.ReplaceAll(a.Text(), "\n", "\r\n"), Unchanged, ""},
		"earlier":          {earlier + "// brood checksum " + checksum(earlier) + "\n", Updated, ""},
		"edited":           {"// Mine.\n" + a.Text(), "", "was changed"},
		"appended to":      {a.Text() + "mine();\n", "", "was changed"},
		"the user's own":   {"module.exports = {};\n", "", "did not write"},
		"empty":            {"", "", "did not write"},
	} {
		t.Chdir(t.TempDir())
		if err := os.WriteFile(a.File, []byte(c.text), 0o644); err != nil {
			t.Fatal(err)
		}
		got, err := a.Write()
		if got != c.want || err != nil && !strings.Contains(err.Error(), c.refusal) {
			t.Errorf("%s: %q, %v", name, got, err)
		}
		if c.want == Updated {
			c.text = a.Text()
		}
		if after, _ := os.ReadFile(a.File); string(after) != c.text {
			t.Errorf("%s: the file now has %.80q", name, after)
		}
	}
}

func TestALinkIsNotFollowed(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.Symlink("elsewhere", All[0].File); err != nil {
		t.Fatal(err)
	}
	_, err := All[0].Write()
	if _, statErr := os.Stat("elsewhere"); err == nil || statErr == nil {
		t.Errorf("got %v, and the link's target: %v", err, statErr)
	}
}
