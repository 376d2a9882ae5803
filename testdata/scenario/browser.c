// A fake Chromium, which copies the behaviour that makes the roles of its processes hard to detect.
#include "scenario.h"

// Like Chromium, write one string over the arguments and on into the environment.
static void set_title(char *first_argument, const char *flags) {
	char *last = environ[0];
	size_t room = last + strlen(last) - first_argument;
	memset(first_argument, 0, room);
	snprintf(first_argument, room, "/proc/self/exe %s", flags);
}

static void *nothing(void *unused) { return NULL; }

static void exec_helper(const char *name, const char *type) {
	static char room[1024] = "ROOM=", parent[32];
	memset(room + strlen(room), 'x', sizeof room - strlen(room) - 1);
	snprintf(parent, sizeof parent, "--creator=%d", creator);
	CHECK(execle("/proc/self/exe", "scenario", name, type, parent, NULL, (char *[]){room, NULL}));
}

static void start_zygote_child(const char *role, const char *flags, int signal) {
	if (!start_child()) {
		// The flags that give the role come last, beyond the end of the original arguments.
		char title[512];
		snprintf(title, sizeof title, "--padding=%0200d %s", 0, flags);
		set_title(program_invocation_name, title);
		pthread_join(start_thread(nothing, NULL), NULL);
		hold(4 * MIB);
		if (signal)
			finish_by_signal(role, signal);
		finish(role, 0);
	}
	wait_for_children();
}

// Each process below is labelled with the role that brood should give it.

SCENARIO(zygote) {
	creator = atoi(strchr(args[1], '=') + 1);
	for (int i = 0; i < 20; i++)
		start_zygote_child("renderer", "--type=renderer", 0);
	start_zygote_child("renderer", "--type=renderer", SIGTERM);
	start_zygote_child("renderer", "--type=renderer", SIGSEGV);
	start_zygote_child("extension", "--type=renderer --extension-process", 0);
	start_zygote_child("gpu", "--type=gpu-process", 0);
	start_zygote_child("utility", "--type=utility", 0);
	if (!start_child())
		finish("zygote", 0);
	wait_for_children();
	finish("zygote", 0);
}

SCENARIO(crashpad) {
	creator = atoi(strchr(args[1], '=') + 1);
	finish("crashpad", 0);
}

SCENARIO(browser) {
	if (start_child())
		return;
	// Crashpad detaches, and is gone before anything shows that this is a browser.
	CHECK(prctl(PR_SET_CHILD_SUBREAPER, 1));
	if (!start_child()) {
		if (!start_child())
			exec_helper("crashpad", "--type=crashpad-handler");
		finish("helper", 0);
	}
	wait_for_children();
	if (!start_child())
		exec_helper("zygote", "--type=zygote");
	wait_for_children();
	finish("browser", 0);
}
