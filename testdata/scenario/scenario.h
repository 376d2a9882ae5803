// The scenario program makes process trees for brood to report on. Its processes read the
// true facts about themselves from /proc and print them as lines of JSON, and test/kernel
// compares brood's report with those lines.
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
#define SCENARIO(name) \
	static void scenario_##name(char **args); \
	__attribute__((constructor)) static void register_##name(void) { register_scenario(#name, scenario_##name); } \
	static void scenario_##name(char **args)
void register_scenario(const char *name, void (*run)(char **args));

// CHECK ends the process with status 99 if a call fails.
#define CHECK(call) checked((long)(call), #call)
long checked(long result, const char *call);

// A semaphore is a counter that processes share across fork. post adds to it, and take
// blocks until it can subtract.
struct semaphore {
	int read, write;
};
struct semaphore new_semaphore(void);
void post(struct semaphore semaphore, int count);
void take(struct semaphore semaphore, int count);

// record.c

// The process that created this one, or 0 in the root. Like every PID that is
// printed, it is numbered as the mounted /proc has it.
extern pid_t creator;
pid_t self(void);
char process_state(pid_t pid); // Returns 0 once the process has been waited for.

// A record says who created a process, and how that process is going to end.
struct record {
	const char *label;
	pid_t creator;
	int code, signal;
	bool lingers; // The process outlives the job.
};

// Every process prints its record once, as late as it can. The line also has its memory.
void print_record(struct record record);
// note prints an extra line with the memory at this moment.
void note(const char *label);
// finish and finish_by_signal print the record and end the process.
noreturn void finish(const char *label, int code);
noreturn void finish_by_signal(const char *label, int signal);
// linger prints the record, posts to ready, and stays until the test closes standard input.
noreturn void linger(const char *label, struct semaphore ready);

// process.c

// start_child is fork, and also sets creator.
pid_t start_child(void);
void wait_for_children(void);
pthread_t start_thread(void *(*run)(void *), void *argument);
// exec_leaf executes the copy of this program at path, which finishes at once under label.
noreturn void exec_leaf(const char *path, const char *label, pid_t creator);
// await_test returns when the test writes a byte to standard input, or closes it.
void await_test(void);
void *map(size_t size, int flags);
void touch(void *memory, size_t size);
// hold returns new private memory, resident in small pages.
void *hold(size_t size);
