// Processes whose threads do not end in the usual order.
#include "scenario.h"

enum { THREADS = 16 };

static pthread_barrier_t start_line;
static long exit_call;

static void *race_to_exit(void *code) {
	pthread_barrier_wait(&start_line);
	syscall(exit_call, (long)code);
	return NULL;
}

// thread_race COUNT: in each of COUNT processes, all threads end at once.
// Every other process ends thread by thread, the rest as a group.
SCENARIO(thread_race) {
	for (long i = 0; i < atoi(args[0]); i++) {
		if (!start_child()) {
			exit_call = i % 2 ? SYS_exit : SYS_exit_group;
			hold(4 * MIB);
			pthread_barrier_init(&start_line, NULL, THREADS);
			for (int t = 1; t < THREADS; t++)
				start_thread(race_to_exit, (void *)i);
			print_record((struct record){"racer", creator, .code = i});
			race_to_exit((void *)i);
		}
		wait_for_children();
	}
}

// This counts rounds, because reading a CPU clock would make the kernel update the time that it reports.
static void *spin(void *rounds) {
	for (volatile long left = (long)rounds; left > 0; left--)
		continue;
	return NULL;
}

// busy COUNT ROUNDS: one child after another spins twice, first in a thread
// that ends early.
SCENARIO(busy) {
	void *rounds = (void *)atol(args[1]);
	for (int i = 0; i < atoi(args[0]); i++) {
		if (!start_child()) {
			pthread_join(start_thread(spin, rounds), NULL);
			spin(rounds);
			finish("child", 0);
		}
		wait_for_children();
	}
}

static void await_leader(void) {
	while (process_state(self()) != 'Z')
		usleep(1000);
}

static void *outlive_leader(void *unused) {
	await_leader();
	hold(32 * MIB);
	if (!start_child())
		finish("late-child", 0);
	wait_for_children();
	finish("leaderless", 5);
}

SCENARIO(leader_first) {
	if (!start_child()) {
		start_thread(outlive_leader, NULL);
		syscall(SYS_exit, 1);
	}
}

static void *exit_after_leader(void *unused) {
	await_leader();
	syscall(SYS_exit, 9);
	return NULL;
}

// No thread ends the group. Which one's code counts depends on the kernel, so
// the root exits with the code that wait returns.
SCENARIO(no_group_exit) {
	if (!start_child()) {
		start_thread(exit_after_leader, NULL);
		syscall(SYS_exit, 7);
	}
	int status;
	CHECK(wait(&status));
	finish("root", WEXITSTATUS(status));
}

static void *idle(void *unused) {
	pause();
	return NULL;
}

static void *exec_from_thread(void *after_leader) {
	char path[4096] = "";
	CHECK(readlink("/proc/thread-self/exe", path, sizeof path - 1));
	if (after_leader)
		await_leader();
	exec_leaf(path, "replaced", creator);
}

// A second thread execs: once beside its leader, once after the leader's end.
SCENARIO(thread_exec) {
	for (long after_leader = 0; after_leader < 2; after_leader++) {
		if (!start_child()) {
			hold(32 * MIB);
			usleep(30000); // The thread must start in a later clock tick than the process.
			start_thread(idle, NULL);
			start_thread(exec_from_thread, (void *)after_leader);
			if (after_leader)
				syscall(SYS_exit, 1);
			pause();
		}
		wait_for_children();
	}
}
