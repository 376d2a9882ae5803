// Trees in which a process's parent is not its creator, or in which a PID names more than
// one process.
#include "scenario.h"

#include <linux/sched.h>

static void await_reparenting(void) {
	while (getppid() == creator)
		usleep(1000);
}

// An orphan in its own session is reparented to a subreaper, and only then creates a child.
SCENARIO(subreaper) {
	if (start_child())
		return;
	CHECK(prctl(PR_SET_CHILD_SUBREAPER, 1));
	if (!start_child()) {
		CHECK(setsid());
		if (!start_child()) {
			await_reparenting();
			if (!start_child())
				finish("orphan's child", 3);
			wait_for_children();
			finish("orphan", 2);
		}
		finish("middle", 1);
	}
	wait_for_children();
	finish("subreaper", 0);
}

// daemons COUNT [NAME...]: daemons of 8 MiB, made by double forks, outlive the
// job. The first ones take the given names.
SCENARIO(daemons) {
	struct semaphore ready = new_semaphore();
	char **name = args + 1;
	for (int i = 0; i < atoi(args[0]); i++, name += *name != NULL) {
		if (!start_child()) {
			CHECK(setsid());
			if (start_child())
				finish("middle", 0);
			if (*name)
				CHECK(prctl(PR_SET_NAME, *name));
			hold(8 * MIB);
			linger("daemon", ready);
		}
		take(ready, 1);
		wait_for_children();
	}
}

// An orphan ends, and the root waits until someone else has collected it.
SCENARIO(abandon) {
	pid_t *orphan = map(sizeof *orphan, MAP_SHARED);
	if (!start_child()) {
		pid_t child = start_child();
		if (!child) {
			await_reparenting();
			finish("orphan", 3);
		}
		*orphan = child;
		finish("middle", 0);
	}
	wait_for_children();
	while (process_state(*orphan))
		usleep(1000);
	note("collected");
}

// pid_reuse COUNT: COUNT processes in a row have one PID, several of them
// within a clock tick. Each has a child, which exits with the same code.
SCENARIO(pid_reuse) {
	pid_t me = self(), pid = 0;
	for (int i = 0; i < atoi(args[0]); i++) {
		struct clone_args request = {.exit_signal = SIGCHLD};
		if (pid) {
			request.set_tid = (size_t)&pid;
			request.set_tid_size = 1;
		}
		pid = CHECK(syscall(SYS_clone3, &request, sizeof request));
		if (pid == 0) {
			creator = me;
			if (!start_child())
				finish("child", i);
			wait_for_children();
			finish("holder", i);
		}
		wait_for_children();
	}
}

// Three PID namespaces, one in another. The innermost init ends early, and the
// kernel kills the process that it leaves.
SCENARIO(nested_namespaces) {
	for (int depth = 0; depth < 3; depth++) {
		CHECK(unshare(CLONE_NEWPID));
		if (start_child()) {
			wait_for_children();
			finish(depth ? "init" : "root", depth);
		}
		hold(8 * MIB);
	}
	struct semaphore ready = new_semaphore();
	if (!start_child()) {
		print_record((struct record){"left", creator, .signal = SIGKILL});
		post(ready, 1);
		pause();
	}
	take(ready, 1);
	finish("init", 3);
}
