// Calls that fail at a limit, and calls that fail with the same errors at none.
#include "scenario.h"

#include <sys/inotify.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>

#define FAILS_WITH(error, call) CHECK((long)(call) == -1 && errno == (error) ? 0 : -1)

// Returns true in a new child, and false in the parent once that child has ended.
static bool in_next_child(void) {
	if (!start_child())
		return true;
	wait_for_children();
	return false;
}

static void set_limit(int resource, rlim_t value) {
	struct rlimit limit;
	CHECK(getrlimit(resource, &limit));
	limit.rlim_cur = value;
	CHECK(setrlimit(resource, &limit));
}

static void *try_map(size_t size, int protection, int flags) {
	return mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
}

// Sets a mark as an adapter does, through the open /proc/self/comm.
static void begin_test(int comm, const char *name) {
	char message[64] = "scenario";
	int length = 16 + sprintf(message + 16, "brood:mark%cT%s", 0, name);
	CHECK(write(comm, message, length + 1));
}

static void open_many(int count) {
	while (count--)
		CHECK(dup(STDIN_FILENO));
}

static noreturn void leak_descriptors(void) {
	set_limit(RLIMIT_NOFILE, 300);
	int comm = CHECK(open("/proc/self/comm", O_WRONLY));
	begin_test(comm, "tidy");
	open_many(250);
	closefrom(comm + 1);
	begin_test(comm, "leaky");
	open_many(200);
	begin_test(comm, "victim");
	while (dup(STDIN_FILENO) >= 0)
		;
	for (int i = 1; i < 50000; i++)
		FAILS_WITH(EMFILE, dup(STDIN_FILENO));
	close(comm);
	finish("files", 0);
}

static void *idle(void *unused) { return pause(), NULL; }

SCENARIO(limits) {
	if (in_next_child())
		leak_descriptors();
	if (in_next_child()) {
		print_record((struct record){"threads", creator, .code = 0});
		CHECK(setuid(61874));
		set_limit(RLIMIT_NPROC, 1);
		pthread_t thread;
		_exit(pthread_create(&thread, NULL, idle, NULL) == EAGAIN ? 0 : 99);
	}
	if (in_next_child()) {
		set_limit(RLIMIT_DATA, 64 * MIB);
		FAILS_WITH(ENOMEM, try_map(64 * MIB, PROT_WRITE, 0));
		finish("data", 0);
	}
	if (in_next_child()) {
		set_limit(RLIMIT_AS, 128 * MIB);
		FAILS_WITH(ENOMEM, try_map(128 * MIB, PROT_WRITE, 0));
		finish("addresses", 0);
	}
	if (in_next_child()) {
		print_record((struct record){"reservation", creator, .code = 1});
		set_limit(RLIMIT_AS, 128 * MIB);
		FAILS_WITH(ENOMEM, try_map(128 * MIB, PROT_NONE, 0));
		_exit(1);
	}
}

SCENARIO(probes) {
	if (in_next_child()) {
		set_limit(RLIMIT_AS, 128 * MIB);
		FAILS_WITH(ENOMEM, try_map(128 * MIB, PROT_NONE, MAP_NORESERVE));
		finish("smaller_arena", 0);
	}
	FAILS_WITH(ENOMEM, try_map((size_t)1 << 60, PROT_WRITE, 0));
	try_map(1024 * MIB, PROT_WRITE, MAP_HUGETLB);
	FAILS_WITH(ENOMEM, mprotect((void *)(64 * KIB), 1, PROT_READ));
	FAILS_WITH(ENOSPC, write(CHECK(open("/dev/full", O_WRONLY)), "x", 1));

	int pair[2];
	CHECK(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, pair));
	FAILS_WITH(EAGAIN, read(pair[0], pair, 1));
	set_limit(RLIMIT_NOFILE, 100);
	CHECK(fcntl(STDIN_FILENO, F_DUPFD, 99));
	FAILS_WITH(EMFILE, fcntl(STDIN_FILENO, F_DUPFD, 99));
	finish("root", 1);
}

// full_disk DIR: DIR must be an empty file system of 1 MiB, with few inodes.
SCENARIO(full_disk) {
	static char block[64 * KIB];
	CHECK(chdir(args[0]));
	int file = CHECK(open("file", O_RDWR | O_CREAT, 0600));
	CHECK(prctl(PR_SET_DUMPABLE, 0));
	for (size_t size = 0; size <= 2 * MIB; size += 2 * MIB) {
		if (in_next_child()) {
			print_record((struct record){size ? "mapped" : "beyond_end", creator, .signal = SIGBUS});
			CHECK(ftruncate(file, size));
			memset((void *)CHECK(mmap(NULL, 2 * MIB, PROT_WRITE, MAP_SHARED, file, 0)), 1, 2 * MIB);
			_exit(99);
		}
	}
	CHECK(ftruncate(file, 0));
	if (in_next_child()) {
		while (write(file, block, sizeof block) > 0)
			;
		CHECK(ftruncate(file, 0));
		finish("written", 0);
	}
	if (in_next_child()) {
		for (char name[] = "a"; *name <= 'z' && mkdir(name, 0700) == 0; ++*name)
			;
		finish("inodes", 0);
	}
}

// spawn_all: creates processes under two marks until that fails, which must happen within 100.
SCENARIO(spawn_all) {
	struct semaphore done = new_semaphore();
	int comm = CHECK(open("/proc/self/comm", O_WRONLY)), count = 0;
	begin_test(comm, "leaky");
	for (pid_t child; count < 100 && (child = fork()) >= 0; count++) {
		if (!child) {
			take(done, 1);
			_exit(0);
		}
		if (count == 14)
			begin_test(comm, "victim");
	}
	post(done, count);
}

// watch_two: watches two directories, of which the second must be one too many.
SCENARIO(watch_two) {
	int watcher = CHECK(inotify_init1(0));
	CHECK(inotify_add_watch(watcher, "/", IN_CREATE));
	FAILS_WITH(ENOSPC, inotify_add_watch(watcher, "/dev", IN_CREATE));
}
