// More processes than polling could see. The short-lived ones print no record.
#include "scenario.h"

static void fork_many(int count) {
	while (count-- > 0) {
		pid_t child = CHECK(fork());
		if (child == 0)
			_exit(0);
		CHECK(waitpid(child, NULL, 0));
	}
}

// storm COUNT: two workers make COUNT processes between them, at full speed.
SCENARIO(storm) {
	int count = atoi(args[0]);
	for (int worker = 0; worker < 2; worker++) {
		if (!start_child()) {
			fork_many((count + worker) / 2);
			finish("worker", 0);
		}
	}
}

SCENARIO(nothing) { _exit(0); }

static void *nothing(void *unused) { return NULL; }

// titles COUNT PADDING: each child starts a thread, which is when brood reads its title.
SCENARIO(titles) {
	for (int count = atoi(args[0]); count > 0; count--) {
		pid_t child = CHECK(fork());
		if (child == 0)
			_exit(pthread_join(start_thread(nothing, NULL), NULL));
		CHECK(waitpid(child, NULL, 0));
	}
}

// crowd COUNT: once the test says so, COUNT processes start, and all run at one time.
SCENARIO(crowd) {
	struct semaphore leave = new_semaphore();
	int count = atoi(args[0]);
	note("calm");
	await_test();
	for (int i = 0; i < count; i++) {
		if (CHECK(fork()) == 0) {
			take(leave, 1);
			_exit(0);
		}
	}
	post(leave, count);
}

// Execs fill a ring buffer much sooner than forks do, above all with long command lines.
static void exec_many(const char *name, int count) {
	static char padding[32 * KIB];
	memset(padding, 'x', sizeof padding - 1);
	while (count-- > 0) {
		pid_t child = vfork();
		if (child == 0) {
			execl("/proc/self/exe", name, "nothing", padding, NULL);
			_exit(99);
		}
		CHECK(waitpid(CHECK(child), NULL, 0));
	}
}

// overload EXECS MARKS FORKS: ten children and a daemon start. The test stops brood,
// and a storm fills its ring buffer. While events are lost, the ten end
// and a second daemon starts.
SCENARIO(overload) {
	struct semaphore ready = new_semaphore(), leave = new_semaphore();
	pid_t doomed[10];
	for (int i = 0; i < 10; i++) {
		if (!(doomed[i] = start_child())) {
			take(leave, 1);
			finish("doomed", 0);
		}
	}
	if (!start_child())
		linger("early daemon", ready);
	take(ready, 1);
	note("calm");
	await_test();

	exec_many("scenario", atoi(args[0]));
	for (char quarter[] = "1"; *quarter <= '4'; ++*quarter) {
		exec_many("brood:mark", atoi(args[1]) / 4);
		note(quarter);
	}
	fork_many(atoi(args[2]));
	post(leave, 10);
	for (int i = 0; i < 10; i++)
		CHECK(waitpid(doomed[i], NULL, 0));
	if (!start_child())
		linger("late daemon", ready);
	take(ready, 1);
	note("over");
	await_test();
	finish("root", 0);
}
