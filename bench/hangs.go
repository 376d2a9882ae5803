package main

import (
	"fmt"
	"os"
	"strings"
)

// A plant is a hang among the tests of a suite. Its source is testdata/hangs/HARNESS/plants/KIND.
type plant struct {
	harness, kind string
	// test is the one that hangs, or that has left the handle open.
	test string
	// culprit lists the words that name the cause. "(" stands for the PID after a name.
	culprit []string
}

var plants = []plant{
	{"playwright", "server", "lists past orders", []string{"$PORT", "shop.cjs ("}},
	{"playwright", "lock", "finds a new product", []string{"a lock", "indexer.py ("}},
	{"playwright", "pipe", "restores a backup", []string{"full pipe", "tar ("}},
	{"playwright", "prompt", "starts with an empty cart", []string{"input", "reset-db ("}},
	{"playwright", "busy", "splits the bill", []string{"is busy", "renderer ("}},
	{"playwright", "handle", "mails a receipt", []string{"$SPARE_PORT"}},
	{"jest", "server", "reads the ledger", []string{"$DATABASE_PORT", "outside"}},
	{"jest", "lock", "bundles the assets", []string{"deadlock", "a lock", "flock ("}},
	{"jest", "pipe", "exports all orders", []string{"full pipe", "export.cjs ("}},
	{"jest", "prompt", "scaffolds a shop", []string{"input", "scaffold.cjs ("}},
	{"jest", "busy", "rejects a bad address", []string{"is busy", "jest worker ("}},
	{"jest", "handle", "takes a webhook", []string{"$SPARE_PORT"}},
	{"pytest", "server", "test_lists_orders", []string{"$PORT", "api.py ("}},
	{"pytest", "lock", "test_rebuilds_index", []string{"a lock", "indexer.py ("}},
	{"pytest", "pipe", "test_migrates", []string{"full pipe", "migrate.py ("}},
	{"pytest", "prompt", "test_purges", []string{"input", "purge.py ("}},
	{"pytest", "busy", "test_paginates", []string{"is busy", "paginate.py ("}},
	{"pytest", "handle", "test_starts_api", []string{"a pipe", "api.py ("}},
	{"go", "server", "TestCharges", []string{"$PORT"}},
	{"go", "lock", "TestCompacts", []string{"a lock", "indexer.py ("}},
	{"go", "pipe", "TestNumbers", []string{"full pipe", "seq ("}},
	{"go", "prompt", "TestRestores/over_a_file", []string{"input", "cp ("}},
	{"go", "busy", "TestDrains", []string{"is busy", "orders.test ("}},
	{"go", "handle", "TestStartsAPI", []string{"a pipe", "api.py ("}},
}

// hangs runs each plant to a timeout, and counts those that the first five lines of the summary explain.
func hangs(e *env) ([]figure, error) {
	ports, stop, err := newHangPorts()
	if err != nil {
		return nil, err
	}
	defer stop()
	var explained int
	for _, p := range plants {
		summary, err := e.runPlant(p, ports)
		if err != nil {
			return nil, fmt.Errorf("%s, %s: %w", p.harness, p.kind, err)
		}
		lines := strings.SplitAfter(summary, "\n")
		top := strings.Join(lines[:min(5, len(lines))], "")
		missing := p.missingFrom(top, ports)
		if len(missing) == 0 {
			explained++
		}
		if len(missing) > 0 || e.keep != "" {
			fmt.Fprintf(os.Stderr, "%s, %s: lacks %q\n%s\n", p.harness, p.kind, missing, top)
		}
	}
	label := fmt.Sprintf("hangs of %d whose test and culprit are in the first five lines", len(plants))
	return []figure{count(label, explained).atLeast(22)}, nil
}

// missingFrom ignores spaces, since a line can break inside a name.
func (p plant) missingFrom(top string, ports hangPorts) (missing []string) {
	squeeze := func(s string) string { return strings.Join(strings.Fields(s), "") }
	for _, words := range append([]string{p.test}, p.culprit...) {
		words = os.Expand(words, func(name string) string { return ports[name] })
		if !strings.Contains(squeeze(top), squeeze(strings.Replace(words, "(", "(pid", 1))) {
			missing = append(missing, words)
		}
	}
	return missing
}
