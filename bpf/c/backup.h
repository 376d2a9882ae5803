// Backup programs for the fork, exec and exit hooks, whose events must not be lost.
//
// From Linux 7.0 a program can be preempted, and until it resumes, the kernel skips its other runs on that CPU. So a
// small backup program is attached after each of these hooks. If the hook has not seen the event, the backup jumps to
// the hook with a tail call, which the kernel never skips.
#pragma once
#include "kernel.h"

// The order must match backups in backups.go.
enum backed_hook { EXIT_HOOK, EXEC_HOOK, FORK_HOOK, BACKED_HOOKS };

enum { EVENT_SLOTS = 1024 };

// The key of the last event that a hook has seen, indexed by thread ID. If another thread overwrites a key before the
// backup reads it, the hook runs twice for one event. So a second run must be harmless.
u64 last_events[EVENT_SLOTS];

// How often each backup has jumped to its hook. The kernel counts all skipped runs, so userspace can work out whether
// both programs have missed an event.
u64 backup_jumps[BACKED_HOOKS];

static __always_inline u64 event_key(struct task_struct *task, enum backed_hook hook)
{
	return ((task->start_boottime + task->self_exec_id) << 24 | (u64)task->pid << 2) + hook;
}

// Every hook that has a backup uses this to record that it has seen the event.
//
// A backup can enter the hook while a preempted run is still under way, so the two runs must not share a stack. From
// Linux 6.13 a program gets one stack for each CPU, unless it contains a tail call. Hence this tail call, which does
// nothing because its index is out of range. On older kernels the verifier removes it. That matters on arm64 before
// 6.0, which allows no tail call in a program that has functions.
#define BEGIN_HOOK(name, hook, context, task)                                         \
	do {                                                                          \
		if (bpf_core_field_exists(struct bpf_prog_aux, priv_stack_requested)) \
			bpf_tail_call(context, &name##_program, 1);                   \
		last_events[(u32)(task)->pid % EVENT_SLOTS] = event_key(task, hook);  \
	} while (0)

// Defines the backup of a hook. argument is the index of the tracepoint's argument that the hook gives to BEGIN_HOOK.
#define BACKUP(name, hook, argument)                                                    \
	struct {                                                                        \
		__uint(type, BPF_MAP_TYPE_PROG_ARRAY);                                  \
		__uint(max_entries, 1);                                                 \
		__type(key, u32);                                                       \
		__type(value, u32);                                                     \
	} name##_program SEC(".maps");                                                  \
                                                                                        \
	SEC("tp_btf/sched_process_" #name)                                              \
	int back_up_##name(u64 *args)                                                   \
	{                                                                               \
		struct task_struct *task = (void *)args[argument];                      \
		if (last_events[(u32)task->pid % EVENT_SLOTS] == event_key(task, hook)) \
			return 0;                                                       \
		__sync_fetch_and_add(&backup_jumps[hook], 1);                           \
		bpf_tail_call(args, &name##_program, 0);                                \
		return 0;                                                               \
	}
