// Package docs_test checks the manual against the product: it runs the commands
// that the pages show, and checks their links and flags.
package docs_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"github.com/brood/brood/internal/testkit"
)

type page struct {
	name    string // relative to the repository
	blocks  []block
	spans   []string // inline code
	links   []string
	anchors []string
}

type block struct {
	line           int
	language, text string
}

func readPages(t *testing.T) []page {
	t.Helper()
	var pages []page
	for _, path := range glob(t, "*.md", "docs/*.md") {
		name, err := filepath.Rel(testkit.RepoRoot(t), path)
		must(t, err)
		pages = append(pages, parsePage(name, read(t, name)))
	}
	return pages
}

func parsePage(name, content string) page {
	p := page{name: name}
	source := []byte(content)
	addBlock := func(node ast.Node, language string) {
		lines := node.Lines()
		if lines.Len() > 0 {
			line := strings.Count(content[:lines.At(0).Start], "\n")
			p.blocks = append(p.blocks, block{line: line, language: language, text: string(lines.Value(source))})
		}
	}
	parser := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser()
	for _, node := range descendants(parser.Parse(text.NewReader(source))) {
		switch node := node.(type) {
		case *ast.FencedCodeBlock:
			addBlock(node, string(node.Language(source)))
		case *ast.CodeBlock:
			addBlock(node, "")
		case *ast.CodeSpan:
			p.spans = append(p.spans, plainText(node, source))
		case *ast.Link:
			p.links = append(p.links, string(node.Destination))
		case *ast.Image:
			p.links = append(p.links, string(node.Destination))
		case *ast.Heading:
			p.anchors = append(p.anchors, anchor(plainText(node, source)))
		}
	}
	return p
}

func descendants(node ast.Node) (all []ast.Node) {
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		all = append(append(all, child), descendants(child)...)
	}
	return all
}

func plainText(node ast.Node, source []byte) string {
	var all strings.Builder
	for _, part := range descendants(node) {
		if part, ok := part.(*ast.Text); ok {
			all.Write(part.Value(source))
		}
	}
	return all.String()
}

// anchor returns the name that GitHub gives a heading.
func anchor(heading string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == ' ':
			return '-'
		case r == '-', r == '_', unicode.IsLetter(r), unicode.IsDigit(r):
			return unicode.ToLower(r)
		}
		return -1
	}, heading)
}

// glob returns the repository's files that match. The test fails if a pattern matches none.
func glob(t *testing.T, patterns ...string) (paths []string) {
	t.Helper()
	for _, pattern := range patterns {
		matches, err := filepath.Glob(filepath.Join(testkit.RepoRoot(t), pattern))
		must(t, err)
		if len(matches) == 0 {
			t.Fatalf("the repository has no %s", pattern)
		}
		paths = append(paths, matches...)
	}
	return paths
}

// read returns the joined contents of the repository's files that match.
func read(t *testing.T, patterns ...string) string {
	t.Helper()
	var all []byte
	for _, path := range glob(t, patterns...) {
		data, err := os.ReadFile(path)
		must(t, err)
		all = append(all, data...)
	}
	return string(all)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
