// The processes of a random mix. Each does what package internal/testkit/mix tells it, one command at a time.
#include "scenario.h"

#include <sys/shm.h>

// These must match package mix. Actor N reads its commands from descriptor FIRST_COMMANDS + N.
enum { ANSWERS = 3, FIRST_COMMANDS = 4, COMMAND_SIZE = 64, SEGMENTS = 4 };
#define BLOCK (512 * KIB)
#define ARENA (64 * BLOCK)

// Forks inherit the arena and the segments, but not the memory that is freed lazily.
static char *arena, *lazy;
static struct range {
	char *start;
	size_t size;
} segments[SEGMENTS];

static void map_lazy(void) {
	lazy = map(ARENA, MAP_PRIVATE);
	CHECK(madvise(lazy, ARENA, MADV_DONTFORK));
}

static void *touch_range(void *range) {
	touch(((struct range *)range)->start, ((struct range *)range)->size);
	return NULL;
}

// Executes this program with an environment of 48 KiB, which the kernel copies to the new address space.
static noreturn void exec_self(const char *scenario, int number) {
	static char padding[48 * KIB] = "PADDING=";
	char argument[16];
	memset(padding + 8, 'x', sizeof padding - 9);
	snprintf(argument, sizeof argument, "%d", number);
	CHECK(execle("/proc/self/exe", "scenario", scenario, argument, NULL, (char *[]){padding, NULL}));
	abort();
}

SCENARIO(exit) { _exit(0); }

static void spawn(int count, bool shares_memory) {
	for (volatile int i = 0; i < count; i++) {
		pid_t child = shares_memory ? vfork() : fork();
		if (!CHECK(child))
			exec_self("exit", 0);
		waitpid(child, NULL, 0); // This fails once the child has gone, as SIGCHLD is ignored.
	}
}

static char *new_segment(const char *kind, size_t size) {
	if (!strcmp(kind, "anonymous"))
		return map(size, MAP_SHARED);
	bool is_memfd = !strcmp(kind, "memfd");
	int id = CHECK(is_memfd ? memfd_create("actor", 0) : shmget(IPC_PRIVATE, size, 0600));
	if (is_memfd)
		CHECK(ftruncate(id, size));
	char *start = (char *)CHECK(is_memfd ? mmap(NULL, size, PROT_WRITE, MAP_SHARED, id, 0) : shmat(id, NULL, 0));
	CHECK(is_memfd ? close(id) : shmctl(id, IPC_RMID, NULL));
	return start;
}

static void change_file(const char *verb, const char *name, off_t offset, size_t size) {
	int fd = CHECK(open(name, O_RDWR | O_CREAT, 0600));
	if (!strcmp(verb, "write")) {
		static const char zeros[64 * KIB];
		for (size_t done = 0; done < size; done += sizeof zeros)
			CHECK(pwrite(fd, zeros, sizeof zeros, offset + done));
	} else if (!strcmp(verb, "map")) {
		if (CHECK(lseek(fd, 0, SEEK_END)) < (off_t)(offset + size))
			CHECK(ftruncate(fd, offset + size));
		char *start = (char *)CHECK(mmap(NULL, size, PROT_WRITE, MAP_SHARED, fd, offset));
		touch(start, size);
		CHECK(munmap(start, size));
	} else if (!strcmp(verb, "punch")) {
		CHECK(fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, size));
	} else if (!strcmp(verb, "truncate")) {
		CHECK(ftruncate(fd, offset));
	} else {
		CHECK(unlink(name));
	}
	close(fd);
}

static void change_memory(const char *verb, struct range range) {
	if (!strcmp(verb, "touch"))
		touch_range(&range);
	else if (!strcmp(verb, "thread"))
		pthread_join(start_thread(touch_range, &range), NULL);
	else if (!strcmp(verb, "unmap"))
		CHECK(mmap(range.start, range.size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0));
	else
		CHECK(madvise(range.start, range.size, strcmp(verb, "free") ? MADV_DONTNEED : MADV_FREE));
}

// Returns the number of the actor that goes on, or -1 in a fork's parent, which leaves the answer to the child.
static int change_process(const char *verb, int number, int argument) {
	if (!strcmp(verb, "exec"))
		exec_self("actor", number);
	if (strcmp(verb, "fork")) {
		spawn(argument, !strcmp(verb, "vfork"));
		return number;
	}
	if (CHECK(fork()))
		return -1;
	map_lazy();
	return argument;
}

// actor NUMBER: answers with its PID at its start and after each command. A command is OBJECT VERB START COUNT.
SCENARIO(actor) {
	int number = atoi(args[0]), next = number, start, count;
	char command[COMMAND_SIZE], object[16], verb[16];
	signal(SIGCHLD, SIG_IGN);
	arena = map(ARENA, MAP_PRIVATE);
	map_lazy();
	for (;; number = next < 0 ? number : next) {
		if (next >= 0)
			CHECK(write(ANSWERS, &(int){getpid()}, sizeof(int)));
		if (read(FIRST_COMMANDS + number, command, sizeof command) != sizeof command ||
		    sscanf(command, "%15s %15s %d %d", object, verb, &start, &count) != 4)
			_exit(0);
		next = number;
		if (!strcmp(object, "process")) {
			next = change_process(verb, number, count);
		} else if (!strcmp(object, "segment") && !strcmp(verb, "drop")) {
			CHECK(munmap(segments[start].start, segments[start].size));
		} else if (!strcmp(object, "segment")) {
			segments[start] = (struct range){new_segment(verb, count * BLOCK), count * BLOCK};
			touch_range(&segments[start]);
		} else if (!strcmp(object, "arena") || !strcmp(object, "lazy")) {
			change_memory(verb, (struct range){(*object == 'a' ? arena : lazy) + start * BLOCK, count * BLOCK});
		} else {
			change_file(verb, object, start * BLOCK, count * BLOCK);
		}
	}
}
