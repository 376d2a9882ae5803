package docs_test

import (
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/brood/brood/internal/testkit"
)

// pageReference matches a reference in plain text, such as run.md#deaths.
var pageReference = regexp.MustCompile(`\w+\.md(#[\w-]+)?`)

func TestLinksResolve(t *testing.T) {
	pages := readPages(t)
	anchors := map[string][]string{}
	for _, p := range pages {
		anchors[p.name] = p.anchors
	}
	schema := page{name: schemaFile, links: pageReference.FindAllString(read(t, schemaFile), -1)}
	for _, p := range append(pages, schema) {
		for _, link := range p.links {
			address, err := url.Parse(link)
			must(t, err)
			if address.IsAbs() {
				continue
			}
			target := p.name
			if address.Path != "" {
				target = filepath.Join(filepath.Dir(p.name), address.Path)
			}
			_, err = os.Stat(filepath.Join(testkit.RepoRoot(t), target))
			if err != nil || !filepath.IsLocal(target) {
				t.Errorf("%s links to %s, which is not in the repository", p.name, link)
			} else if address.Fragment != "" && !slices.Contains(anchors[target], address.Fragment) {
				t.Errorf("%s links to %s, but that page has only %q", p.name, link, anchors[target])
			}
		}
	}
}

func TestReadmeListsEveryPage(t *testing.T) {
	readme := parsePage("README.md", read(t, "README.md"))
	for _, p := range readPages(t) {
		if strings.HasPrefix(p.name, "docs/") && !slices.Contains(readme.links, p.name) {
			t.Errorf("the README has no link to %s", p.name)
		}
	}
}
