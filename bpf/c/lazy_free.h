// Pages that a process gives back with MADV_FREE stay in its counters until the kernel needs them. The call moves them
// to the lists of file pages, and that is charged. No hook shows when such a page is written again, so the count only
// grows, and userspace treats it as a doubt.
#pragma once
#include "figures.h"

enum { MADV_FREE = 8, SYS_PROCESS_MADVISE = 440 };

static __always_inline bool is_freeing_lazily(struct task_struct *task)
{
	struct pt_regs *regs = (void *)bpf_task_pt_regs(task);

#ifdef __TARGET_ARCH_arm64
	enum { SYS_MADVISE = 233 };
	u64 call = regs->syscallno, third = regs->regs[2], fourth = regs->regs[3];
#else
	enum { SYS_MADVISE = 28 };
	u64 call = regs->orig_ax, third = regs->dx, fourth = regs->r10;
#endif
	return (call == SYS_MADVISE && (u32)third == MADV_FREE) || (call == SYS_PROCESS_MADVISE && (u32)fourth == MADV_FREE);
}

// Runs when pages enter a list of file pages.
static __noinline void count_if_lazily_freed(s64 pages)
{
	struct task_struct *task = bpf_get_current_task_btf();

	if (!is_freeing_lazily(task))
		return;
	struct space *space = find_space(task->mm);
	if (!space || !is_in_use(space))
		return;
	add_doubt(space, &space->figures.lazily_freed, pages);
	send_memory_if_due(space);
}
