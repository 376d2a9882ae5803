package program

import (
	"slices"
	"strings"
	"testing"

	"github.com/brood/brood/internal/track/event"
)

// inProc returns a running process as /proc shows it. Bars stand for NULs.
func inProc(name, executable, cmdline string) event.Image {
	args := []byte(strings.ReplaceAll(cmdline, "|", "\x00"))
	return event.Image{Name: cutName(name), Executable: executable, Args: args, Retitled: true}
}

func expectMatches(t *testing.T, what string, names *Names, match, miss string) {
	t.Helper()
	for list, want := range map[string]bool{match: true, miss: false} {
		for keep := range strings.SplitSeq(list, ",") {
			if names.Matches(keep) != want {
				t.Errorf("%s: --keep %q matches: %t", what, keep, !want)
			}
		}
	}
}

// A job gets a process's names from its exec event, and a scan of the host from /proc. Both must agree.
func TestKeepMatchesWholeNames(t *testing.T) {
	for what, c := range map[string]struct {
		exec        event.Image
		match, miss string
	}{
		"a long name": {execOf("", "/opt/integration-test-web 60"),
			"integration-test-web,./integration-test-web,/elsewhere/integration-test-web",
			"integration-test-db,integration-tes,integration,60,opt,,.,/"},
		"a name of 15 bytes": {execOf("", "/opt/integration-tes"), "integration-tes", "integration-test-db"},
		"a link": {execOf("/opt/cached-1.6", "shared-cache-daemon -d"),
			"cached-1.6,/bin/shared-cache-daemon", "shared-cache-da,shared-cache-daemon-2,cached"},
		"a lone link": {execOf("/opt/cached-1.6", "shared-cache-daemon"),
			"shared-cache-daemon", "shared-cache-da,shared-cache-daemon-2"},
		"a #! script": {execOf("/bin/dash", "/bin/sh ./integration-test-web", "integration-test-web"),
			"integration-test-web,sh,dash", "integration-test-db"},
		"a script": {execOf("/bin/node", "node lib/pool.js other.js"), "node,pool.js,lib/pool.js", "pool,js,other.js"},
		"a link in a path with spaces": {
			event.Image{Name: "integration-tes", Executable: "/bin/db", Args: []byte("./my app/integration-test-web\x00")},
			"integration-test-web", "integration-test-db,my"},
		"a + option":      {execOf("/bin/bash", "bash +x +o posix start"), "start", "+x,posix"},
		"attached value":  {execOf("/bin/python3", "python3 -Wignore::DeprecationWarning srv.py"), "srv.py", "ignore"},
		"a Perl module":   {execOf("/bin/perl", "perl -MData::Dumper srv.pl"), "srv.pl", "Data::Dumper"},
		"possible script": {execOf("/bin/node", "node --no-warnings ./vite build"), "vite", "build"},
		"unknown option":  {execOf("/bin/node", "node --icu-data-dir icu server.js serve"), "server.js", "serve"},
		"a jar":           {execOf("/jdk/java", "java -jar /opt/cache.jar"), "java,cache.jar", "cache,jar,web.jar"},
		"a main class": {execOf("/jdk/java", "java -cp lib org.example.Cache"),
			"org.example.Cache,Cache", "example.Cache,org.example,org.other.Cache,lib"},
	} {
		inJob := Parse(c.exec)
		expectMatches(t, what+" at its exec", &inJob.Names, c.match, c.miss)
		c.exec.Retitled = true
		onHost := Parse(c.exec)
		expectMatches(t, what+" on a host", &onHost.Names, c.match, c.miss)
		inJob.Update(&onHost.Names)
		expectMatches(t, what+" at the job's end", &inJob.Names, c.match, c.miss)
	}
}

func TestKeepMatchesTheNameThatAProcessGaveItself(t *testing.T) {
	for what, c := range map[string]struct {
		now         event.Image
		match, miss string
	}{
		"a title": {inProc("integration-test-web", "/bin/node", "integration-test-web|||"),
			"integration-test-web,node", "integration-test-db,integration-tes"},
		"a title's words": {inProc("PM2 v5.3.0: God Daemon", "/bin/node", "PM2 v5.3.0: God Daemon||"),
			"PM2,PM2 v5.3.0: God,PM2 v5.3.0: God Daemon", "PM,Daemon"},
		"a title's path": {inProc("npm run ./a/db", "/bin/node", "npm run ./a/db||"), "npm", "db,run"},
		"only a title":   {inProc("node", "/bin/node", "pool: worker 1||"), "pool", "worker"},
		"only a name":    {inProc("cache", "/bin/node", "node|app.js|"), "cache,app.js", "cach,cache2"},
		"a cut name":     {inProc("integration-test-db", "/bin/node", "node|app.js|"), "integration-test-db", "integration"},
	} {
		onHost := Parse(c.now)
		inJob := Parse(execOf("/bin/node", "node app.js"))
		expectMatches(t, what+" on a host", &onHost.Names, c.match, c.miss)
		inJob.Update(&onHost.Names)
		expectMatches(t, what+" in a job", &inJob.Names, c.match+",app.js", c.miss)
		exiting := Parse(inProc(c.now.Name, "", ""))
		inJob.Update(&exiting.Names)
		expectMatches(t, what+" while it exits", &inJob.Names, c.match, c.miss)
	}
	spaced := Parse(inProc("cache daemon", "/opt/my apps/cache daemon", "/opt/my apps/cache daemon|"))
	expectMatches(t, "a path with spaces", &spaced.Names, "cache daemon", "cache,my")
}

func TestAStartScriptsNameStaysThroughExec(t *testing.T) {
	var names Names
	for _, image := range []event.Image{
		execOf("/bin/dash", "sh -c start"),
		execOf("/bin/env", "/bin/env bash ./start-cache", "start-cache"),
		execOf("/bin/bash", "bash ./start-cache"),
		execOf("/bin/bash", "bash inner.sh"),
		execOf("/bin/nohup", "nohup cached"),
		execOf("/bin/cached", "cached"),
	} {
		next := Parse(image)
		next.InheritScripts(&names)
		names = next.Names
	}
	expectMatches(t, "the daemon", &names, "start-cache,inner.sh,cached", "sh,dash,env,bash,nohup,start")
	if got := names.StartScripts(); !slices.Equal(got, []string{"start-cache", "inner.sh"}) {
		t.Errorf("the start scripts are %q", got)
	}
}

func TestAProcessIsShownByItsProgram(t *testing.T) {
	for want, images := range map[string][]event.Image{
		"node": {
			inProc("npm i TOKEN123", "/bin/node", "npm i TOKEN123||"), inProc("TOKEN123", "/bin/node", "TOKEN123|||"),
		},
		"perl":         {inProc("TOKEN123", "/bin/perl", "TOKEN123|")},
		"python3":      {inProc("python3", "/bin/python3.11", "python3|")},
		"node app.js":  {inProc("TOKEN123", "/bin/node", "node|app.js|"), execOf("/bin/node", "node app.js")},
		"npm":          {inProc("npm i TOKEN123", "", "npm i TOKEN123||"), inProc("npm i TOKEN123", "", "")},
		"sh":           {inProc("sh", "/bin/dash", "-sh|"), inProc("sh", "/bin/dash", "sh|-c|TOKEN123|")},
		"redis-server": {inProc("redis-server", "/bin/redis-check-rdb", "/bin/redis-server *:6379||")},
		"my app":       {inProc("my app", "/opt/my app", "/opt/my app|")},
		"integration-test-db": {
			execOf("", "/opt/integration-test-db"),
			inProc("integration-test-db", "/bin/dash", "/bin/sh|./integration-test-db|"),
		},
	} {
		for _, image := range images {
			if got := Parse(image); got.Label() != want {
				t.Errorf("%q is shown as %q, want %q", image.Args, got.Label(), want)
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("java", "/bin/java", []byte("java\x00-jar\x00a.jar\x00"), "a.jar", true)
	f.Add("", "", []byte(" --\x00\x00"), "/", true)
	f.Fuzz(func(t *testing.T, name, executable string, args []byte, keep string, retitled bool) {
		got := Parse(event.Image{Name: name, Executable: executable, Args: args, Retitled: retitled})
		got.Matches(keep)
		if got.Script != "" && !got.Matches(got.Script) && got.Script != "." {
			t.Errorf("--keep does not match the script %q that is shown", got.Script)
		}
	})
}
