// Ends that brood must report as deaths, and ends by SIGKILL that it must not.
#include "scenario.h"

#include <sys/resource.h>

static void expect_signal(const char *label, int signal) {
	print_record((struct record){label, creator, .signal = signal});
}

static noreturn void spin(const char *label, int signal, struct rlimit seconds) {
	expect_signal(label, signal);
	CHECK(setrlimit(RLIMIT_CPU, &seconds));
	for (;;)
		;
}

// Starts a child and exits. The kernel then sends the child SIGKILL: as its parent-death
// signal, or because this process was the init of their PID namespace.
static noreturn void exit_and_kill_child(const char *label, bool by_death_signal) {
	struct semaphore ready = new_semaphore();
	if (!start_child()) {
		if (by_death_signal)
			CHECK(prctl(PR_SET_PDEATHSIG, SIGKILL));
		expect_signal(label, SIGKILL);
		post(ready, 1);
		sleep(60);
		_exit(1);
	}
	take(ready, 1);
	finish("parent", 0);
}

SCENARIO(deaths) {
	CHECK(setrlimit(RLIMIT_CORE, &(struct rlimit){}));
	if (!start_child())
		finish_by_signal("fault", SIGBUS);
	if (!start_child())
		finish_by_signal("itself", SIGKILL);
	if (!start_child()) {
		expect_signal("file_limit", SIGXFSZ);
		CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){}));
		_exit(write(CHECK(memfd_create("scenario", 0)), "x", 1));
	}
	if (!start_child())
		spin("soft_limit", SIGXCPU, (struct rlimit){1, 60});
	if (!start_child())
		spin("hard_limit", SIGKILL, (struct rlimit){1, 1});
	if (!start_child())
		exit_and_kill_child("with_parent", true);
	if (!start_child()) {
		CHECK(unshare(CLONE_NEWPID));
		if (!start_child())
			exit_and_kill_child("with_namespace", false);
		wait_for_children();
		finish("parent", 0);
	}
	if (!start_child()) {
		expect_signal("outsider", SIGKILL);
		note("waiting");
		sleep(60);
		_exit(1);
	}
	wait_for_children();
}
