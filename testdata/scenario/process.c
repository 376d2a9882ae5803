// Helpers for creating processes, threads and memory.
#include "scenario.h"

// No process waits for ever, even if its test is gone.
enum { LIFETIME_SECONDS = 600 };

__attribute__((constructor)) static void limit_lifetime(void) { alarm(LIFETIME_SECONDS); }

pid_t start_child(void) {
	pid_t me = self(), child = CHECK(fork());
	if (child == 0) {
		creator = me;
		limit_lifetime();
	}
	return child;
}

void wait_for_children(void) {
	while (waitpid(-1, NULL, __WALL) > 0)
		continue;
}

pthread_t start_thread(void *(*run)(void *), void *argument) {
	// A stack of the default size could be backed by a huge page.
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 256 * KIB);
	pthread_t thread;
	errno = pthread_create(&thread, &attributes, run, argument);
	checked(errno ? -1 : 0, "pthread_create");
	return thread;
}

void exec_leaf(const char *path, const char *label, pid_t creator) {
	char number[16];
	snprintf(number, sizeof number, "%d", creator);
	CHECK(execl(path, path, "leaf", label, number, NULL));
	abort();
}

void await_test(void) {
	char byte;
	CHECK(read(STDIN_FILENO, &byte, 1));
}

void *map(size_t size, int flags) {
	return (void *)CHECK(mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_ANONYMOUS | flags, -1, 0));
}

void touch(void *memory, size_t size) {
	for (size_t offset = 0; offset < size; offset += 4 * KIB)
		((volatile char *)memory)[offset] = 1;
}

void *hold(size_t size) {
	if (size == 0)
		return NULL;
	void *memory = map(size, MAP_PRIVATE);
	madvise(memory, size, MADV_NOHUGEPAGE); // It fails where there are no huge pages.
	touch(memory, size);
	return memory;
}

struct semaphore new_semaphore(void) {
	int ends[2];
	CHECK(pipe(ends));
	return (struct semaphore){ends[0], ends[1]};
}

void post(struct semaphore semaphore, int count) {
	while (count-- > 0)
		CHECK(write(semaphore.write, "", 1));
}

void take(struct semaphore semaphore, int count) {
	char byte;
	while (count-- > 0)
		CHECK(read(semaphore.read, &byte, 1));
}
