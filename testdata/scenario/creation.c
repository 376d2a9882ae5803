// Every way to make a process, to change its program, and to end it.
#include "scenario.h"

#include <linux/sched.h>
#include <spawn.h>
#include <sys/resource.h>

#define SELF "/proc/self/exe"

static int share_memory(void *parent) {
	hold(8 * MIB);
	print_record((struct record){"clone-vm", *(pid_t *)parent, .code = 4});
	return 4;
}

static void start_sharer(int (*run)(void *), void *argument) {
	CHECK(clone(run, (char *)map(256 * KIB, MAP_PRIVATE) + 256 * KIB, CLONE_VM | SIGCHLD, argument));
}

static void *fork_from_thread(void *unused) {
	if (!start_child())
		finish("fork-from-thread", 7);
	wait_for_children();
	return NULL;
}

// A root of 32 MiB creates a child in each way. One child adds 8 MiB to the root's address space.
SCENARIO(creation) {
	static pid_t me;
	me = self();
	hold(32 * MIB);

	if (!start_child())
		finish("fork", 1);
	if (!start_child())
		exec_leaf(SELF, "fork-exec", me);
	if (vfork() == 0) {
		print_record((struct record){"vfork", me, .code = 2});
		_exit(2);
	}
	if (vfork() == 0)
		exec_leaf(SELF, "vfork-exec", me);

	char number[16];
	snprintf(number, sizeof number, "%d", me);
	errno = posix_spawn(NULL, SELF, NULL, NULL, (char *[]){SELF, "leaf", "posix-spawn", number, NULL}, environ);
	checked(errno ? -1 : 0, "posix_spawn");

	// This child has no exit signal, unlike any that a C library creates.
	if (CHECK(syscall(SYS_clone3, &(struct clone_args){0}, sizeof(struct clone_args))) == 0) {
		creator = me;
		finish("clone3", 3);
	}
	wait_for_children();

	start_sharer(share_memory, &me);
	wait_for_children();

	if (!start_child()) {
		pid_t sibling = self();
		if (CHECK(syscall(SYS_clone3, &(struct clone_args){.flags = CLONE_PARENT}, sizeof(struct clone_args))) == 0) {
			creator = sibling;
			finish("clone-parent", 5);
		}
		finish("sibling", 6);
	}
	wait_for_children();

	pthread_join(start_thread(fork_from_thread, NULL), NULL);
}

static struct semaphore proceed;

static int outlive_creator(void *parent) {
	take(proceed, 1);
	return share_memory(parent);
}

// Three processes share the 32 MiB of a fourth, and add 8 each after its end.
SCENARIO(shared_address_space) {
	CHECK(prctl(PR_SET_CHILD_SUBREAPER, 1));
	proceed = new_semaphore();
	pid_t owner = start_child();
	if (!owner) {
		static pid_t me;
		me = self();
		hold(32 * MIB);
		for (int i = 0; i < 3; i++)
			start_sharer(outlive_creator, &me);
		finish("owner", 0);
	}
	CHECK(waitpid(owner, NULL, 0));
	for (int i = 0; i < 3; i++) {
		post(proceed, 1);
		CHECK(wait(NULL));
	}
}

// failed_exec NOT_A_PROGRAM: one after another, three processes hold 32 MiB.
SCENARIO(failed_exec) {
	if (!start_child()) {
		hold(32 * MIB);
		execl("/nonexistent", "nonexistent", NULL);
		execl(args[0], args[0], NULL);
		finish("survivor", errno);
	}
	wait_for_children();

	// With no room to map the program, exec fails after the old one is gone.
	// The kernel then kills the process, and there is no exec event.
	if (!start_child()) {
		hold(32 * MIB);
		print_record((struct record){"killed", creator, .signal = SIGSEGV});
		CHECK(setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}));
		CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){256 * KIB, 256 * KIB}));
		CHECK(execve(SELF, (char *[]){SELF, NULL}, (char *[]){NULL}));
	}
	wait_for_children();
	hold(32 * MIB);
}

// A process of 64 MiB becomes a small program. Then the root takes 32 MiB.
SCENARIO(shrinking_exec) {
	if (!start_child()) {
		hold(64 * MIB);
		exec_leaf(SELF, "shrunk", creator);
	}
	wait_for_children();
	hold(32 * MIB);
}

SCENARIO(endings) {
	static const int signals[] = {SIGKILL, SIGTERM, SIGSEGV, SIGABRT};
	for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
		if (!start_child()) {
			hold(8 * MIB);
			finish_by_signal("signalled", signals[i]);
		}
	}
	// 137 is how a shell reports SIGKILL, but an exit code of 137 is not that signal.
	static const int codes[] = {0, 1, 137, 255};
	for (size_t i = 0; i < sizeof codes / sizeof *codes; i++)
		if (!start_child())
			finish("exited", codes[i]);
}

// run PROGRAM...: each PROGRAM is a copy of this one, and a child executes it.
SCENARIO(run) {
	for (; *args; args++)
		if (!start_child())
			exec_leaf(*args, "child", creator);
}

// become UID: a child changes its user, and has a child of its own.
SCENARIO(become) {
	if (start_child())
		return;
	CHECK(setuid(atoi(args[0])));
	if (!start_child())
		exec_leaf(SELF, "grandchild", creator);
	wait_for_children();
	finish("child", 0);
}
