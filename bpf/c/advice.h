// Tells from a task's registers whether it is in a call of madvise or process_madvise, and with which advice.
#pragma once
#include "kernel.h"

enum { NO_ADVICE = -1, MADV_FREE = 8, MADV_COLLAPSE = 25 };

static __always_inline int current_advice(void)
{
	enum { SYS_PROCESS_MADVISE = 440 };
	struct pt_regs *regs = (void *)bpf_task_pt_regs(bpf_get_current_task_btf());

#ifdef __TARGET_ARCH_arm64
	enum { SYS_MADVISE = 233 };
	u64 call = regs->syscallno, third = regs->regs[2], fourth = regs->regs[3];
#else
	enum { SYS_MADVISE = 28 };
	u64 call = regs->orig_ax, third = regs->dx, fourth = regs->r10;
#endif
	return call == SYS_MADVISE ? third : call == SYS_PROCESS_MADVISE ? fourth : NO_ADVICE;
}
