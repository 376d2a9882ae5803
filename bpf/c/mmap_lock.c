// Where the charge hook is a tracepoint, this hook takes the place of rss_stat, and runs a tenth as often.
//
// The charges show when a space grows. What they cannot show is its exact size before it shrinks, and whose pages a
// teardown frees. munmap, brk and exit_mmap all take the mm's lock first, and exit_mmap takes it again once it has
// unmapped every page. Page faults do not take it on these kernels.
#include "teardown.h"

SEC("tp_btf/mmap_lock_start_locking")
int on_mmap_lock(u64 *args)
{
	struct mm_struct *mm = (void *)args[0];

	if (mm->mm_users.counter) {
		follow_change(mm, true);
		return 0;
	}
	struct space *space = find_space(mm);
	if (space)
		handle_teardown(space, MM_COUNTERS);
	return 0;
}
