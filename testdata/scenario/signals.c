// Faults that a handler hides or survives, and signals that have a sender or none.
#include "scenario.h"

#include <setjmp.h>

static sigjmp_buf recovery;
static int *volatile nowhere;

static void exit_with_1(int signal) { _exit(1); }
static void exit_as_a_shell(int signal) { _exit(128 + signal); }
static void jump_back(int signal) { siglongjmp(recovery, 1); }

static void raise_again(int number) {
	signal(number, SIG_DFL);
	raise(number);
}

static void handle(int signal, void (*handler)(int), int flags) {
	static char stack[64 * KIB];
	CHECK(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL));
	CHECK(sigaction(signal, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL));
}

static void *idle(void *unused) { return pause(), NULL; }

static void *fault_into_handler(void *flags) {
	handle(SIGSEGV, exit_with_1, (long)flags);
	*nowhere = 1;
	return NULL;
}

static void recover_from_fault(int flags, bool restores_mask) {
	handle(SIGSEGV, jump_back, flags);
	if (!sigsetjmp(recovery, restores_mask))
		*nowhere = 1;
}

static bool in_child(const char *label, int code, int signal) {
	if (start_child())
		return false;
	print_record((struct record){label, creator, .code = code, .signal = signal});
	CHECK(prctl(PR_SET_DUMPABLE, 0));
	return true;
}

SCENARIO(handled_faults) {
	if (in_child("in_handler", 1, 0))
		fault_into_handler(0);
	if (in_child("on_own_stack", 1, 0)) {
		for (int i = 0; i < 4; i++)
			start_thread(idle, NULL);
		start_thread(fault_into_handler, (void *)(SA_ONSTACK | SA_NODEFER));
		idle(NULL);
	}
	if (in_child("aborted", 1, 0)) {
		handle(SIGABRT, exit_with_1, 0);
		abort();
	}
	if (in_child("recovered", 1, 0)) {
		recover_from_fault(SA_ONSTACK, true);
		_exit(1);
	}
	if (in_child("still_blocked", 1, 0)) {
		recover_from_fault(0, false);
		_exit(1);
	}
	if (in_child("in_another_handler", 1, 0)) {
		recover_from_fault(SA_ONSTACK, true);
		handle(SIGQUIT, exit_with_1, SA_ONSTACK);
		raise(SIGQUIT);
	}
}

static void signal_child(const char *label, int signal, void (*handler)(int)) {
	struct semaphore ready = new_semaphore();
	pid_t child = start_child();
	if (!child) {
		if (handler)
			handle(signal, handler, 0);
		note(label);
		CHECK(prctl(PR_SET_DUMPABLE, 0));
		post(ready, 1);
		for (;;)
			pause();
	}
	take(ready, 1);
	CHECK(kill(child, signal));
}

SCENARIO(senders) {
	signal_child("killed", SIGKILL, NULL);
	signal_child("user_signal", SIGUSR1, NULL);
	signal_child("raised_again", SIGQUIT, raise_again);
	signal_child("handled", SIGTERM, exit_as_a_shell);
	signal_child("own_code", SIGTERM, exit_with_1);
	if (in_child("aborted", 0, SIGABRT))
		abort();
	if (in_child("fault", 0, SIGSEGV)) {
		handle(SIGSEGV, raise_again, 0);
		*nowhere = 1;
	}
	if (in_child("alarm", 0, SIGALRM)) {
		ualarm(1, 0);
		idle(NULL);
	}
	if (in_child("broken_pipe", 0, SIGPIPE)) {
		struct semaphore unread = new_semaphore();
		close(unread.read);
		post(unread, 1);
	}
}
