// The synthetic workloads of the benchmarks. Usage: loops NAME COUNT
#include <err.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { MAX_COUNT = 10000000, MAX_TREE = 1000, REGION_PAGES = 16384 };
enum { CHURN_BYTES = 128 << 10, MAX_HOLD_MIB = 1024, MAX_HOLD_SECONDS = 3600 };

static pid_t must_fork(void)
{
	pid_t pid = fork();
	if (pid < 0)
		err(1, "fork");
	return pid;
}

// Makes count processes, itself among them, one after another.
static void storm(long count)
{
	for (long i = 1; i < count; i++) {
		if (must_fork() == 0)
			_exit(0);
		if (wait(NULL) < 0)
			err(1, "wait");
	}
}

static void *return_at_once(void *argument) { return argument; }

// Makes count threads, one after another.
static void threads(long count)
{
	for (pthread_t thread; count > 0; count--)
		if (pthread_create(&thread, NULL, return_at_once, NULL) || pthread_join(thread, NULL))
			errx(1, "a thread failed");
}

// Computes until it has used this much CPU time.
static void burn(long milliseconds)
{
	while (clock() < milliseconds * (CLOCKS_PER_SEC / 1000))
		for (volatile int i = 0; i < 100000; i++)
			;
}

static char *must_map(long size, int sharing)
{
	char *region = mmap(NULL, size, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0);
	if (region == MAP_FAILED)
		err(1, "mmap");
	return region;
}

static char *map_filled(long size, int sharing)
{
	return memset(must_map(size, sharing), 1, size);
}

// Maps a region, faults each of its pages in, and unmaps it.
static void touch(long pages, int keep_pages_small)
{
	long page = sysconf(_SC_PAGESIZE), size = pages * page;
	char *region = must_map(size, MAP_PRIVATE);
	if (keep_pages_small)
		madvise(region, size, MADV_NOHUGEPAGE); // It fails only where there are no huge pages.
	for (long at = 0; at < size; at += page)
		((volatile char *)region)[at] = 1;
	if (munmap(region, size) < 0)
		err(1, "munmap");
}

static void faults(long count)
{
	for (; count > 0; count -= REGION_PAGES)
		touch(count < REGION_PAGES ? count : REGION_PAGES, 1);
}

static void maps(long count)
{
	while (count-- > 0)
		touch(1, 0);
}

// Holds count processes, itself among them, until standard input ends.
static void tree(long count)
{
	char byte;
	if (count > MAX_TREE)
		errx(2, "a tree has at most %d processes", MAX_TREE);
	for (long i = 1; i < count; i++)
		if (must_fork() == 0)
			_exit(read(STDIN_FILENO, &byte, 1) < 0);
	puts("ready");
	fflush(stdout);
	while (wait(NULL) > 0)
		;
}

// Makes count processes, one after another. Each ends with copied, fresh and
// shared pages still mapped, so that a reader of /proc can be the one to free them.
static void churn(long count)
{
	char *inherited = map_filled(CHURN_BYTES, MAP_PRIVATE);
	while (count-- > 0) {
		if (must_fork() == 0) {
			memset(inherited, 2, CHURN_BYTES / 4);
			map_filled(CHURN_BYTES, MAP_PRIVATE);
			map_filled(CHURN_BYTES / 4, MAP_SHARED);
			_exit(0);
		}
		int status;
		if (wait(&status) < 0 || status != 0)
			errx(1, "a child failed");
	}
}

static void read_pages(const volatile char *region, long size)
{
	for (long at = 0, page = sysconf(_SC_PAGESIZE); at < size; at += page)
		(void)region[at];
}

// Leaves two processes behind, and returns when they are idle. They have mib
// MiB of private memory in common, of which one has rewritten half, and half as
// much shared memory. On SIGUSR1 each reads all of it, the shared memory first.
static void hold(long mib)
{
	long size = mib << 20;
	int ready[2], signal;
	char byte;
	sigset_t wake;
	if (mib > MAX_HOLD_MIB)
		errx(2, "at most %d MiB can be held", MAX_HOLD_MIB);
	if (pipe(ready) < 0)
		err(1, "pipe");
	if (must_fork() != 0) {
		close(ready[1]);
		for (int holders = 0; holders < 2; holders++)
			if (read(ready[0], &byte, 1) != 1)
				errx(1, "a holder ended early");
		return;
	}
	sigemptyset(&wake);
	sigaddset(&wake, SIGUSR1);
	sigprocmask(SIG_BLOCK, &wake, NULL);
	char *private = map_filled(size, MAP_PRIVATE), *shared = map_filled(size / 2, MAP_SHARED);
	if (must_fork() == 0)
		memset(private, 2, size / 2);
	alarm(MAX_HOLD_SECONDS);
	if (write(ready[1], "", 1) != 1 || close(ready[1]) < 0)
		err(1, "write");
	while (sigwait(&wake, &signal) == 0) {
		read_pages(shared, size / 2);
		read_pages(private, size);
	}
}

static void do_nothing(int signal) { (void)signal; }

static void calls(long count)
{
	while (count-- > 0)
		getppid();
}

// Sends itself signals, and handles each.
static void kills(long count)
{
	signal(SIGUSR1, do_nothing);
	for (pid_t self = getpid(); count > 0; count--)
		kill(self, SIGUSR1);
}

// Passes short messages through a Unix socket without ever blocking. The socket has a name, so that
// brood's hook has to read it.
static void sockets(long count)
{
	struct sockaddr_un address = { AF_UNIX, "\0/run/some/other.sock" };
	int listener = socket(AF_UNIX, SOCK_STREAM, 0), client = socket(AF_UNIX, SOCK_STREAM, 0), server;
	char message[64] = {};

	if (bind(listener, (void *)&address, sizeof address) || listen(listener, 1) ||
	    connect(client, (void *)&address, sizeof address) || (server = accept(listener, NULL, NULL)) < 0)
		err(1, "connect");
	while (count--)
		if (write(client, message, sizeof message) < 0 || read(server, message, sizeof message) < 0)
			err(1, "pass a message");
}

static void take_private(long number __attribute__((unused))) { map_filled(1 << 20, MAP_PRIVATE); }

// Writes a file in the current directory, and closes it.
static void take_file(long number)
{
	static char content[1 << 20], name[32];

	snprintf(name, sizeof name, "%ld", number);
	int file = creat(name, 0600);
	if (file < 0 || write(file, content, sizeof content) < 0 || close(file) < 0)
		err(1, "write a file");
}

// Takes count MiB, one in each period, and ignores SIGTERM.
static void grow(void (*take_mib)(long number), long count, long period_ns)
{
	struct timespec next;

	signal(SIGTERM, SIG_IGN);
	clock_gettime(CLOCK_MONOTONIC, &next);
	for (long mib = 0; mib < count; mib++) {
		take_mib(mib);
		next.tv_nsec += period_ns;
		next.tv_sec += next.tv_nsec / 1000000000;
		next.tv_nsec %= 1000000000;
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &next, NULL);
	}
}

// Grows by 500 MiB a second.
static void runaway(long count) { grow(take_private, count, 2000000); }

static void runaway_files(long count) { grow(take_file, count, 2000000); }

// Fills and frees 64 MiB of shared memory, count times, with a pause after each.
static void shared(long count)
{
	while (count--) {
		char *region = map_filled(64 << 20, MAP_SHARED);
		usleep(100000);
		munmap(region, 64 << 20);
		usleep(100000);
	}
}

// Two workers together grow by 500 MiB a second, beside 100 idle forks of a parent with 100 MiB.
static void runaway_forks(long count)
{
	map_filled(100 << 20, MAP_PRIVATE);
	for (int i = 0; i < 102; i++) {
		if (must_fork())
			continue;
		if (i < 100)
			sleep(10);
		else
			grow(take_private, count / 2, 4000000);
		_exit(0);
	}
	while (wait(NULL) > 0)
		;
}

enum { STUCK_GROUP = 10, STUCK_THREADS = 15, STUCK_FILES = 10, MAX_STUCK = 2000, STUCK_SECONDS = 300 };

static void *wait_in_futex(void *unused)
{
	static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
	static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
	for (pthread_mutex_lock(&mutex);;)
		pthread_cond_wait(&never, &mutex);
	return unused;
}

static void *wait_in_poll(void *unused)
{
	for (struct pollfd wake = { eventfd(0, 0), POLLIN, 0 };;)
		poll(&wake, 1, -1);
	return unused;
}

static void watch(int loop, int fd)
{
	if (epoll_ctl(loop, EPOLL_CTL_ADD, fd, &(struct epoll_event){ .events = EPOLLIN }) < 0)
		err(1, "epoll_ctl");
}

// Gives the process the threads and the descriptors of an idle runtime, and writes a byte to ready.
static int make_runtime(int ready)
{
	pthread_t thread;
	pthread_attr_t small;
	int loop = epoll_create1(0), own[2];

	if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || pipe(own) < 0)
		err(1, "set up a process");
	alarm(STUCK_SECONDS);
	watch(loop, own[0]);
	watch(loop, eventfd(0, 0));
	for (int i = 0; i < STUCK_FILES; i++)
		open("/proc/self/exe", O_RDONLY);
	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 128 << 10);
	for (int i = 1; i < STUCK_THREADS; i++)
		if (pthread_create(&thread, &small, i == 1 ? wait_in_poll : wait_in_futex, NULL))
			errx(1, "a thread failed");
	if (write(ready, "", 1) != 1)
		err(1, "write");
	return loop;
}

// A group's leader watches a pair of sockets to each worker, and has sent a request to the server.
static void stuck_group(int size, int ready, struct sockaddr_in *server)
{
	int ends[STUCK_GROUP], pair[2], loop, client;
	struct epoll_event event;

	for (int i = 1; i < size; i++) {
		if (socketpair(AF_UNIX, SOCK_STREAM, 0, pair) < 0)
			err(1, "socketpair");
		ends[i] = pair[0];
		if (must_fork() == 0) {
			while (i > 0)
				close(ends[i--]);
			watch(loop = make_runtime(ready), pair[1]);
			_exit(epoll_wait(loop, &event, 1, -1) < 0);
		}
		close(pair[1]);
	}
	client = socket(AF_INET, SOCK_STREAM, 0);
	if (connect(client, (void *)server, sizeof *server) < 0 || write(client, "", 1) != 1)
		err(1, "send a request");
	watch(loop = make_runtime(ready), client);
	for (int i = 1; i < size; i++)
		watch(loop, ends[i]);
	_exit(epoll_wait(loop, &event, 1, -1) < 0);
}

// Holds count processes of 15 threads, itself among them, until standard input ends. It is a server that never accepts.
static void stuck(long count)
{
	struct sockaddr_in server = { .sin_family = AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	int listener = socket(AF_INET, SOCK_STREAM, 0), ready[2];
	char byte;

	if (count > MAX_STUCK)
		errx(2, "at most %d processes can be stuck", MAX_STUCK);
	if (pipe(ready) < 0 || bind(listener, (void *)&server, sizeof server) < 0 || listen(listener, MAX_STUCK) < 0 ||
	    getsockname(listener, (void *)&server, &(socklen_t){ sizeof server }) < 0)
		err(1, "listen");
	for (long left = count - 1; left > 0; left -= STUCK_GROUP)
		if (must_fork() == 0) {
			close(listener);
			stuck_group(left < STUCK_GROUP ? left : STUCK_GROUP, ready[1], &server);
		}
	make_runtime(ready[1]);
	while (count--)
		if (read(ready[0], &byte, 1) != 1)
			err(1, "read");
	puts("ready");
	fflush(stdout);
	_exit(read(STDIN_FILENO, &byte, 1) < 0);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(long count);
	} loops[] = {
		{ "storm", storm }, { "faults", faults }, { "maps", maps },
		{ "tree", tree },   { "churn", churn },   { "hold", hold },
		{ "runaway", runaway }, { "runaway_forks", runaway_forks }, { "runaway_files", runaway_files },
		{ "kills", kills }, { "sockets", sockets }, { "shared", shared },
		{ "threads", threads }, { "burn", burn }, { "stuck", stuck }, { "calls", calls },
	};

	char *end = "";
	long count = argc == 3 ? strtol(argv[2], &end, 10) : 0;
	if (*end == '\0' && count >= 1 && count <= MAX_COUNT)
		for (size_t i = 0; i < sizeof(loops) / sizeof(*loops); i++)
			if (strcmp(argv[1], loops[i].name) == 0) {
				loops[i].run(count);
				return 0;
			}
	errx(2, "usage: loops NAME COUNT, with a name from the table in loops.c and a count from 1 to %d", MAX_COUNT);
}
