// From Linux 7.0 a hook can be preempted, and until it resumes, the kernel skips its
// other runs on that CPU. So a small program is attached behind each hook that no job
// can do without. If the hook has not seen the event, this backup jumps to it: a tail
// call is never skipped.
#pragma once
#include "kernel.h"

// In the order of backups in Go.
enum backed_hook { EXIT_HOOK, EXEC_HOOK, FORK_HOOK, BACKED_HOOKS };

enum { STAMPS = 1024 };

// The last event that a hook has seen for each of these tasks. If another task's
// takes its place, the hook runs twice, and must be harmless then.
u64 stamps[STAMPS];

// The skipped runs that a backup has made up for. The kernel counts all skipped runs,
// so userspace can tell whether an event has gone past both programs.
u64 backed_up[BACKED_HOOKS];

static __always_inline u64 stamp_of(struct task_struct *task, enum backed_hook hook)
{
	return ((task->start_boottime + task->self_exec_id) << 24 | (u64)task->pid << 2) + hook;
}

static __always_inline void stamp(struct task_struct *task, enum backed_hook hook)
{
	stamps[(u32)task->pid % STAMPS] = stamp_of(task, hook);
}

// Nothing sets this, so the verifier drops the code behind it.
const volatile bool never;

// Every hook with a backup must begin with this. From Linux 6.13 the kernel may give a
// program one stack for each CPU, which is safe only while second runs are skipped. A run
// through the backup would overwrite the stack of the preempted one, and can crash the
// kernel. A program that holds a tail call, even a dead one, stays on the task's stack.
static __always_inline void stay_on_task_stack(void *args)
{
	if (never)
		bpf_tail_call(args, NULL, 0);
}

// Defines the backup of a hook, which stamps the task in the given argument.
#define BACKUP(name, hook, argument)                                            \
	struct {                                                                \
		__uint(type, BPF_MAP_TYPE_PROG_ARRAY);                          \
		__uint(max_entries, 1);                                         \
		__type(key, u32);                                               \
		__type(value, u32);                                             \
	} name##_program SEC(".maps");                                          \
                                                                                \
	SEC("tp_btf/sched_process_" #name)                                      \
	int back_up_##name(u64 *args)                                           \
	{                                                                       \
		struct task_struct *task = (void *)args[argument];              \
		if (stamps[(u32)task->pid % STAMPS] == stamp_of(task, hook))    \
			return 0;                                               \
		__sync_fetch_and_add(&backed_up[hook], 1);                      \
		bpf_tail_call(args, &name##_program, 0);                        \
		return 0;                                                       \
	}
