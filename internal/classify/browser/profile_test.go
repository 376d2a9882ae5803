package browser

import (
	"slices"
	"strings"
	"testing"
)

func TestTempRoots(t *testing.T) {
	for value, want := range map[string]string{
		"": "", ".": "", "tmp": "", "/": "", "/tmp/": "", "/home": "", "/home/ada/": "", "/root": "",
		"/home/runner/work/_temp/": "/home/runner/work/_temp",
	} {
		if got := TempRoots(func(string) string { return value }); strings.Join(got[2:], " ") != want {
			t.Errorf("%q: got %q", value, got)
		}
	}
}

func TestIsTestProfile(t *testing.T) {
	for profile, want := range map[string]bool{
		"/tmp/p": true, "/tmp": true, "/home/ada/.cache/p": true, "/data/puppeteer_dev_chrome_profile-x": true,
		"/tmpfiles/p": false, "/TMP/p": false, "/home/ada/tmp/p": false, "/home/ada/.config/chromium": false,
		"tmp/p": false, "": false,
	} {
		if isTestProfile(profile, []string{"/tmp"}) != want {
			t.Errorf("%q: want %v", profile, want)
		}
	}
}

var profileCandidates = map[string][]string{
	"c\x00--user-data-dir=/a\x00--user-data-dir=/B c\x00u\x00": {"/B c"},
	"c\x00--\x00--user-data-dir=/a\x00":                        nil,
	"c\x00--user-data-dir=\x00":                                nil,
	"c --user-data-dir=/a\x00\x00":                             {"/a"},
	"c --user-data-dir=/a b --c":                               {"/a", "/a b", "/a b --c"},
	"c --user-data-dir= --c":                                   nil,
	"c -- --user-data-dir=/a":                                  nil,
}

func TestProfileCandidates(t *testing.T) {
	for raw, want := range profileCandidates {
		if got := Chromium.ProfileCandidates([]byte(raw)); !slices.Equal(got, want) {
			t.Errorf("%q: got %q", raw, got)
		}
	}
}

func TestTrimURLs(t *testing.T) {
	for value, want := range map[string]string{
		"/a b": "/a b", "/a 12:30": "/a 12:30",
		"/a b about:blank": "/a b", "/a https://x/?q y": "/a", "/a data:text/html,x": "/a",
	} {
		if got := TrimURLs(value); got != want {
			t.Errorf("%q: got %q", value, got)
		}
	}
}

func TestHeadless(t *testing.T) {
	for line, want := range map[string]bool{
		"/x/chrome --headless=new": true, "/x/chrome --ozone-platform=headless": true,
		"/x/headless_shell": true, "/x/chrome-headless-shell": true,
		"/x/chrome": false, "/headless-shell/chrome": false,
		"/x/chrome --headless-ish": false, "/x/chrome -- --headless": false,
	} {
		if Chromium.Headless(execOf(line)) != want {
			t.Errorf("%q: want %v", line, want)
		}
	}
}

func FuzzProfileParsers(f *testing.F) {
	f.Add([]byte("9222\n/devtools/browser/0"))
	for raw := range profileCandidates {
		f.Add([]byte(raw))
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		for _, dir := range Chromium.ProfileCandidates(raw) {
			inInput := strings.Contains(string(raw), "--user-data-dir="+dir)
			if dir == "" || !inInput || !strings.HasPrefix(dir, TrimURLs(dir)) {
				t.Errorf("made up the candidate %q", dir)
			}
		}
		if port, err := ParseActivePort(raw); (port == 0) != (err != nil) {
			t.Errorf("got port %d, %v", port, err)
		}
	})
}
