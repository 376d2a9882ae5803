// The scenario program makes process trees for brood to report on. Its
// processes read the truth about themselves from /proc, and print it as lines
// of JSON, which test/kernel holds the report against.
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <stdnoreturn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

// SCENARIO(name) { ... } defines what `scenario name ARGS...` does. If the body
// returns, the process finishes as "root" once it has no children left.
#define SCENARIO(name)                                                            \
	static void play_##name(char **args);                                     \
	__attribute__((constructor)) static void register_##name(void) {          \
		register_scenario(#name, play_##name);                            \
	}                                                                         \
	static void play_##name(char **args)
void register_scenario(const char *name, void (*play)(char **args));

// CHECK ends the process with status 99 if a call fails.
#define CHECK(call) checked((long)(call), #call)
long checked(long result, const char *call);

// A latch is a counter that processes share across fork.
struct latch {
	int read, write;
};
struct latch new_latch(void);
void post(struct latch latch, int count);
void take(struct latch latch, int count);

// truth.c

// The process that created this one, or 0 in the root. Like every PID that is
// printed, it is numbered as the mounted /proc has it.
extern pid_t creator;
pid_t self(void);
char process_state(pid_t pid); // 0 once it is collected

// A fate is what a process knows of its own beginning and end.
struct fate {
	const char *label;
	pid_t creator;
	int code, signal;
	bool lingers; // outlives the job
};

// Every process testifies once, as late as it can. Notes are extra readings.
void testify(struct fate fate);
void note(const char *label);
noreturn void finish(const char *label, int code);
noreturn void finish_by_signal(const char *label, int signal);
// linger testifies, posts to ready, and stays until the test closes standard input.
noreturn void linger(const char *label, struct latch ready);

// process.c

// start_child is fork, and also sets creator.
pid_t start_child(void);
void collect_children(void);
pthread_t start_thread(void *(*run)(void *), void *argument);
// exec_leaf runs the scenario at path, which finishes at once under label.
noreturn void exec_leaf(const char *path, const char *label, pid_t creator);
// await_test returns when the test writes a byte to standard input, or closes it.
void await_test(void);
void *map(size_t size, int flags);
void touch(void *memory, size_t size);
// hold returns new private memory, resident in small pages.
void *hold(size_t size);
