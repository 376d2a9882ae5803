// Swap, huge pages and the OOM killer. These scenarios run only in a QEMU guest.
#include "scenario.h"

#include <sys/uio.h>

#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25
#endif

#define HUGE_PAGE (2 * MIB)

static char *map_aligned(size_t size) {
	return (char *)(((size_t)map(size + HUGE_PAGE, MAP_PRIVATE) + HUGE_PAGE - 1) & ~(HUGE_PAGE - 1));
}

// A child touches 64 MiB at the given stride, and sleeps while the root gives
// the kernel advice about that memory.
static void advise_child(int advice, size_t stride) {
	struct iovec range = {map_aligned(64 * MIB), 64 * MIB};
	struct semaphore touched = new_semaphore(), advised = new_semaphore();
	pid_t child = start_child();
	if (!child) {
		CHECK(madvise(range.iov_base, range.iov_len, MADV_NOHUGEPAGE));
		for (size_t offset = 0; offset < range.iov_len; offset += stride)
			touch((char *)range.iov_base + offset, 1);
		if (advice == MADV_COLLAPSE)
			CHECK(madvise(range.iov_base, range.iov_len, MADV_HUGEPAGE));
		note("before");
		post(touched, 1);
		take(advised, 1);
		finish("child", 0);
	}
	take(touched, 1);
	int pidfd = CHECK(syscall(SYS_pidfd_open, child, 0));
	long result;
	do // EAGAIN means that khugepaged is working on the same pages.
		result = syscall(SYS_process_madvise, pidfd, &range, 1, advice, 0);
	while (result < 0 && errno == EAGAIN);
	checked(result, "process_madvise");
	post(advised, 1);
}

// Another process makes the child shrink.
SCENARIO(page_out) { advise_child(MADV_PAGEOUT, 4 * KIB); }

// Another process makes the child grow, as khugepaged would.
SCENARIO(collapse) { advise_child(MADV_COLLAPSE, HUGE_PAGE); }

SCENARIO(transparent_huge_pages) {
	char *memory = map_aligned(64 * MIB);
	CHECK(madvise(memory, 64 * MIB, MADV_HUGEPAGE));
	touch(memory, 64 * MIB);
	note("peak");
	CHECK(munmap(memory, 31 * MIB)); // This splits a huge page.
}

SCENARIO(hugetlb) { touch(map(32 * MIB, MAP_PRIVATE | MAP_HUGETLB), 32 * MIB); }

static void *outgrow_limit(void *unused) {
	hold(512 * MIB);
	_exit(99);
}

// oom CGROUP_PROCS: two children, one after the other, outgrow a cgroup's limit,
// the second in another thread. A third gets a plain SIGKILL there.
SCENARIO(oom) {
	for (int i = 0; i < 3; i++) {
		if (!start_child()) {
			CHECK(write(CHECK(open(args[0], O_WRONLY)), "0", 1));
			if (i == 2)
				finish_by_signal("killed", SIGKILL);
			print_record((struct record){"victim", creator, .signal = SIGKILL});
			if (i == 1)
				pthread_join(start_thread(outgrow_limit, NULL), NULL);
			outgrow_limit(NULL);
		}
		wait_for_children();
	}
}
