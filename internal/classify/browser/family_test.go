package browser

import (
	"strings"
	"testing"

	"github.com/brood/brood/internal/track/event"
)

// Playwright's command lines come from playwright-core 1.61, and the others from running browsers.
func TestLaunches(t *testing.T) {
	const firefox, webKit = "/x/firefox ", "/x/MiniBrowser "
	pipe, port := Endpoint{HasPipe: true}, Endpoint{HasPort: true}
	for _, c := range []struct {
		family           Family
		command, profile string
		endpoint         Endpoint
		harness          string
		forTests         bool
	}{
		{Firefox, firefox + "-no-remote -headless -profile /d/playwright_firefoxdev_profile-a -juggler-pipe -silent",
			"/d/playwright_firefoxdev_profile-a", pipe, "Playwright", true},
		{Firefox, firefox + "-no-remote -wait-for-browser -foreground -profile /home/a/p -juggler-pipe about:blank",
			"/home/a/p", pipe, "", false},
		{Firefox, firefox + "--remote-debugging-port=0 --profile /d/puppeteer_dev_firefox_profile-a",
			"/d/puppeteer_dev_firefox_profile-a", port, "Puppeteer", true},
		{Firefox, firefox + "--marionette --remote-debugging-port 9222 -profile /d/rust_mozprofileA",
			"/d/rust_mozprofileA", Endpoint{HasPort: true, Port: 9222}, "geckodriver", true},
		{Firefox, firefox + "--marionette -Profile=/home/a/p -profile /tmp/p", "/home/a/p", port, "", false},
		{Firefox, firefox + "-profile --new-window --user-data-dir=/tmp/p", "", Endpoint{}, "", false},
		{WebKit, webKit + "--inspector-pipe --headless --no-startup-window", "", pipe, "", true},
		{WebKit, webKit + "--inspector-pipe --no-startup-window", "", pipe, "", true},
		{WebKit, webKit + "--inspector-pipe --user-data-dir=/home/a/p about:blank", "/home/a/p", pipe, "", false},
		{WebKit, webKit + "--automation", "", port, "", true},
		{WebKit, webKit + "about:blank", "", Endpoint{}, "", false},
	} {
		i := execOf(c.command)
		profile := c.family.Profile(i.Flags)
		candidates := c.family.ProfileCandidates([]byte(strings.ReplaceAll(c.command, " ", "\x00")))
		if profile != c.profile || strings.Join(candidates, "|") != c.profile || Harness(profile) != c.harness {
			t.Errorf("%s: the profile is %q or %q, of %q", c.command, profile, candidates, Harness(profile))
		}
		if got := c.family.Endpoint(i); got != c.endpoint {
			t.Errorf("%s: the endpoint is %+v", c.command, got)
		}
		launch := Launch{Invocation: i, Profile: profile, Resolved: profile}
		if got := c.family.IsForTests(launch, []string{"/tmp"}); got != c.forTests {
			t.Errorf("%s: for tests is %t", c.command, got)
		}
	}
}

func TestShownFlagsHoldNoSecret(t *testing.T) {
	for _, c := range []struct {
		family    Family
		raw, want string
	}{
		{Chromium, "chrome --proxy-server=SECRET --no-sandbox=SECRET --user-data-dir=/tmp/A B " +
			"--headless=new SECRET --no-zygote SECRET",
			"--no-sandbox|--user-data-dir=/tmp/A B|--headless=new|--no-zygote"},
		{Chromium, "chrome\x00--headless=new\x00--profile\x00SECRET\x00--no-zygote", "--headless=new|--no-zygote"},
		{Firefox, "firefox\x00-headless\x00SECRET\x00--type=SECRET\x00-profile\x00/tmp/A B\x00SECRET",
			"--headless|--profile=/tmp/A B"},
		{Firefox, "firefox -contentproc -initialChannelId SECRET 4 rdd", "--contentproc=rdd"},
		{Firefox, "firefox -contentproc 4 SECRET", ""},
		{0, "aws\x00--profile\x00SECRET", ""},
	} {
		stored := Parse(event.Image{Args: []byte(c.raw), Retitled: true}).Flags
		if got := c.family.PublicFlags(stored); strings.Join(got, "|") != c.want {
			t.Errorf("%q: got %q", c.raw, got)
		}
	}
}
