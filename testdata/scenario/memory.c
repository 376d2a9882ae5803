// Trees whose memory over time is known.
#include "scenario.h"

// together COUNT KIB [INHERITED_KIB]: COUNT children hold KIB each at one
// instant, besides what they inherit. Each process prints a note at that instant.
SCENARIO(together) {
	int count = atoi(args[0]);
	struct semaphore done = new_semaphore(), measure = new_semaphore(), leave = new_semaphore();
	hold(args[2] ? atol(args[2]) * KIB : 0);
	for (int i = 0; i < count; i++) {
		if (!start_child()) {
			hold(atol(args[1]) * KIB);
			post(done, 1);
			take(measure, 1);
			note("together");
			post(done, 1);
			take(leave, 1);
			finish("child", 0);
		}
	}
	take(done, count);
	note("together");
	post(measure, count);
	take(done, count);
	post(leave, count);
}

// in_turn COUNT KIB: one child after another holds KIB, prints a note, and
// frees half before it ends.
SCENARIO(in_turn) {
	size_t size = atol(args[1]) * KIB;
	for (int i = 0; i < atoi(args[0]); i++) {
		if (!start_child()) {
			// Otherwise the code that runs after a record would add to the RSS.
			extern char __executable_start, etext;
			for (volatile char *code = &__executable_start; code < &etext; code += 4 * KIB)
				(void)*code;
			void *memory = hold(size);
			note("peak");
			if (size)
				CHECK(munmap(memory, size / 2));
			finish("child", 0);
		}
		wait_for_children();
	}
}

// bequest ends|frees: three children inherit 64 MiB, and their creator then ends or frees its
// copy. The root adds 48 MiB while the children live, and 48 more when they are gone.
SCENARIO(bequest) {
	CHECK(prctl(PR_SET_CHILD_SUBREAPER, 1));
	bool ends = strcmp(args[0], "ends") == 0;
	struct semaphore freed = new_semaphore(), leave = new_semaphore();
	if (!start_child()) {
		void *memory = hold(64 * MIB);
		for (int i = 0; i < 3; i++) {
			if (!start_child()) {
				take(leave, 1);
				finish("child", 0);
			}
		}
		if (!ends) {
			note("peak");
			CHECK(munmap(memory, 64 * MIB));
			post(freed, 1);
			wait_for_children();
		}
		finish("creator", 0);
	}
	if (ends)
		CHECK(wait(NULL));
	else
		take(freed, 1);
	hold(48 * MIB);
	post(leave, 3);
	wait_for_children();
	hold(48 * MIB);
}

// A child rewrites the 32 MiB that it inherited, so that both hold their own.
SCENARIO(rewrite) {
	void *memory = hold(32 * MIB);
	if (!start_child()) {
		touch(memory, 32 * MIB);
		finish("child", 0);
	}
}

// 32 MiB of shared memory, which is resident but not private.
SCENARIO(shared_memory) { touch(map(32 * MIB, MAP_SHARED), 32 * MIB); }

// hold MIB MORE_MIB: holds MIB, prints a note, waits for the test, and adds more.
SCENARIO(hold) {
	hold(atol(args[0]) * MIB);
	note("holding");
	await_test();
	hold(atol(args[1]) * MIB);
}
