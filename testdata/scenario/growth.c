// Jobs that grow until something stops them, or until they hold MIB.
#include "scenario.h"

// Takes 1 MiB every PAUSE milliseconds, and then waits to be ended.
static noreturn void grow_by(void (*take_mib)(const char *), const char *where, long mib, long pause_ms) {
	for (long i = 0; i < mib; i++) {
		take_mib(where);
		usleep(pause_ms * 1000);
	}
	sleep(60);
	_exit(0);
}

static void take_private(const char *unused) { hold(MIB); }

static void take_tmpfs(const char *path) {
	static char block[MIB];
	int file = CHECK(open(path, O_WRONLY | O_CREAT | O_APPEND, 0600));
	CHECK(write(file, block, sizeof block));
	close(file);
}

static void take_process(const char *unused) {
	if (!CHECK(fork()))
		grow_by(take_private, NULL, 1, 0);
}

// grow MIB PAUSE
SCENARIO(grow) { grow_by(take_private, NULL, atol(args[0]), atol(args[1])); }

// grow_file MIB PAUSE PATH
SCENARIO(grow_file) { grow_by(take_tmpfs, args[2], atol(args[0]), atol(args[1])); }

// grow_forks MIB PAUSE: each MiB is a child's, and the children share 8 MiB more with their parent.
SCENARIO(grow_forks) {
	hold(8 * MIB);
	grow_by(take_process, NULL, atol(args[0]), atol(args[1]));
}
