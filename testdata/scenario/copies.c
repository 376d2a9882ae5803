// Pages that are copied after a fork, which no counter of a process shows.
#include "scenario.h"

// Starts children that each run work, and keeps them all alive until the last is done.
static void run_pool(int count, void (*work)(int index, char *memory), char *memory, const char *label) {
	struct semaphore done = new_semaphore(), leave = new_semaphore();
	for (int i = 0; i < count; i++) {
		if (!start_child()) {
			work(i, memory);
			post(done, 1);
			take(leave, 1);
			finish("child", 0);
		}
	}
	take(done, count);
	if (label) {
		note(label);
		await_test();
	}
	post(leave, count);
	wait_for_children();
}

static void rewrite_slice(int index, char *memory) { touch(memory + index * 8 * MIB, 8 * MIB); }

static void free_half(int index, char *memory) { CHECK(munmap(memory, 16 * MIB)); }

// slices [LABEL]: twice in a row, three children each rewrite 8 MiB of their parent's
// 32. With a label, the first pool prints a note and waits for the test.
SCENARIO(slices) {
	char *memory = hold(32 * MIB);
	run_pool(3, rewrite_slice, memory, args[0]);
	run_pool(3, rewrite_slice, memory, NULL);
}

// Children free half of their parent's 32 MiB, which frees no page. Then the parent writes
// to all of it alone, which copies none.
SCENARIO(no_copies) {
	char *memory = hold(32 * MIB);
	run_pool(3, free_half, memory, NULL);
	touch(memory, 32 * MIB);
}

// The parent rewrites the 32 MiB that two sleeping children hold. One ends, which
// frees nothing, and the parent adds 16 MiB.
SCENARIO(snapshots) {
	char *memory = hold(32 * MIB);
	struct semaphore leave[] = {new_semaphore(), new_semaphore()};
	for (int i = 0; i < 2; i++) {
		if (!start_child()) {
			take(leave[i], 1);
			finish("child", 0);
		}
	}
	touch(memory, 32 * MIB);
	post(leave[1], 1);
	CHECK(wait(NULL));
	hold(16 * MIB);
	post(leave[0], 1);
}

// churn COUNT: beside a child that shares its 16 MiB, the parent forks COUNT more, one
// after another, and rewrites 256 KiB while each lives. At the end it adds 16 MiB.
SCENARIO(churn) {
	char *memory = hold(16 * MIB);
	struct semaphore next = new_semaphore(), leave = new_semaphore();
	if (!start_child()) {
		take(leave, 1);
		finish("child", 0);
	}
	for (int i = 0; i < atoi(args[0]); i++) {
		if (!start_child()) {
			take(next, 1);
			_exit(0);
		}
		touch(memory, 256 * KIB);
		post(next, 1);
		CHECK(wait(NULL));
	}
	hold(16 * MIB);
	post(leave, 1);
}

// A worker of a pool of 32 MiB forks and execs 100 times, each time with 256 KiB of arguments. Then the root adds 16 MiB.
SCENARIO(many_execs) {
	static char argument[64 * KIB];
	memset(argument, 'x', sizeof argument - 1);
	hold(32 * MIB);
	struct semaphore done = new_semaphore(), leave = new_semaphore();
	if (!start_child()) {
		for (int i = 0; i < 100; i++) {
			if (!CHECK(fork()))
				CHECK(execl("/proc/self/exe", "scenario", "exit", argument, argument, argument, argument, NULL));
			wait_for_children();
		}
		post(done, 1);
		take(leave, 1);
		finish("child", 0);
	}
	take(done, 1);
	hold(16 * MIB);
	post(leave, 1);
}

// Forks three idle children of 32 MiB, of which one rewrites 8 MiB, and execs. The program prints a note, and all
// wait for the test.
SCENARIO(parent_execs) {
	char *memory = hold(32 * MIB);
	struct semaphore ready = new_semaphore();
	for (int i = 0; i < 3; i++) {
		if (!start_child()) {
			touch(memory, i ? 0 : 8 * MIB);
			post(ready, 1);
			await_test();
			_exit(0);
		}
	}
	take(ready, 3);
	CHECK(execl("/proc/self/exe", "scenario", "hold", "0", "0", NULL));
}

// Gives 16 MiB back with MADV_FREE, in pieces that the kernel moves only in the next call. Then it takes 16 MiB more.
SCENARIO(stray_lazy_free) {
	char *memory = hold(16 * MIB), *other = hold(64 * KIB);
	for (size_t done = 0; done < 16 * MIB; done += 64 * KIB) {
		CHECK(madvise(memory + done, 64 * KIB, MADV_FREE));
		CHECK(madvise(other, 64 * KIB, MADV_COLD));
	}
	hold(16 * MIB);
}

// Three times, takes 16 MiB and gives it back with MADV_FREE. Then it prints a note and waits for the test.
SCENARIO(lazy_free) {
	for (int i = 0; i < 3; i++)
		CHECK(madvise(hold(16 * MIB), 16 * MIB, MADV_FREE));
	note("freed");
	await_test();
}
