// The synthetic work of the benchmarks. Usage: loops storm|faults|maps|tree COUNT
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_COUNT = 10000000, MAX_TREE = 1000, REGION_PAGES = 16384 };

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

// Maps a region, faults each of its pages in, and unmaps it.
static void touch(long pages, int keep_pages_small)
{
	long page = sysconf(_SC_PAGESIZE), size = pages * page;
	char *region = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (region == MAP_FAILED)
		err(1, "mmap");
	if (keep_pages_small)
		madvise(region, size, MADV_NOHUGEPAGE); // fails only where there are no huge pages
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

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(long count);
	} loops[] = { { "storm", storm }, { "faults", faults }, { "maps", maps }, { "tree", tree } };

	char *end = "";
	long count = argc == 3 ? strtol(argv[2], &end, 10) : 0;
	if (*end == '\0' && count >= 1 && count <= MAX_COUNT)
		for (size_t i = 0; i < sizeof(loops) / sizeof(*loops); i++)
			if (strcmp(argv[1], loops[i].name) == 0) {
				loops[i].run(count);
				return 0;
			}
	errx(2, "usage: loops storm|faults|maps|tree COUNT, from 1 to %d", MAX_COUNT);
}
