// Bad ends, and ends by SIGKILL that are none.
#include "scenario.h"

#include <sys/prctl.h>
#include <sys/resource.h>

static void foretell(const char *label, int signal) { testify((struct fate){label, creator, .signal = signal}); }

static noreturn void spin(const char *label, int signal, struct rlimit seconds) {
	foretell(label, signal);
	CHECK(setrlimit(RLIMIT_CPU, &seconds));
	for (;;)
		;
}

// Has a child wait for a SIGKILL that the kernel sends when this process ends.
static noreturn void take_along(const char *label, bool by_death_signal) {
	struct latch ready = new_latch();
	if (!start_child()) {
		if (by_death_signal)
			CHECK(prctl(PR_SET_PDEATHSIG, SIGKILL));
		foretell(label, SIGKILL);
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
		foretell("file_limit", SIGXFSZ);
		CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){}));
		_exit(write(CHECK(memfd_create("scenario", 0)), "x", 1));
	}
	if (!start_child())
		spin("soft_limit", SIGXCPU, (struct rlimit){1, 60});
	if (!start_child())
		spin("hard_limit", SIGKILL, (struct rlimit){1, 1});
	if (!start_child())
		take_along("with_parent", true);
	if (!start_child()) {
		CHECK(unshare(CLONE_NEWPID));
		if (!start_child())
			take_along("with_namespace", false);
		collect_children();
		finish("parent", 0);
	}
	if (!start_child()) {
		foretell("outsider", SIGKILL);
		note("waiting");
		sleep(60);
		_exit(1);
	}
	collect_children();
}
