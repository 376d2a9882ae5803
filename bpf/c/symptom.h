// Signs of a death that a wait status hides. A JVM takes faults by design and programs survive refused memory, so
// neither is sent as it happens. A process keeps its last symptom, and the exit hook says what became of it.
//
// There are two kinds. A thread can exit while it is still in the handler of a fault, as under a sanitizer. Or a
// runtime can print the fixed message with which it gives up; last_words.h recognises those.
#pragma once
#include "process.h"
#include "syscall.h"

static __always_inline struct pt_regs *note_symptom(struct last_symptom *symptom, enum symptom kind)
{
	struct pt_regs *regs = (void *)bpf_task_pt_regs(bpf_get_current_task_btf());

	symptom->kind = kind;
	symptom->own_exit = false;
	symptom->thread = bpf_get_current_task();
	symptom->regs = (u64)regs;
	return regs;
}

// A process that goes on for longer than this after a message has survived it.
#define MESSAGE_LASTS_NS 5000000000

static __always_inline void note_message(struct last_symptom *symptom, enum symptom kind)
{
	note_symptom(symptom, kind);
	symptom->time = bpf_ktime_get_boot_ns();
}

static __always_inline bool is_recent_message(const struct last_symptom *symptom)
{
	return symptom->kind > SYMPTOM_HANDLER && bpf_ktime_get_boot_ns() - symptom->time < MESSAGE_LASTS_NS;
}

static __always_inline void note_fault(struct last_symptom *symptom, u8 signal)
{
	// A runtime's message says more than the abort that follows it, or than another thread's routine fault.
	if (is_recent_message(symptom))
		return;
	symptom->fault = signal;
	symptom->stack = note_symptom(symptom, SYMPTOM_HANDLER)->sp;
}

static __always_inline void forget_fault(struct last_symptom *symptom)
{
	if (symptom->kind <= SYMPTOM_HANDLER)
		*symptom = (struct last_symptom){};
}

// A handler runs on the thread's alternate stack. Or else it runs below the frame that the kernel has pushed, with its
// signal blocked. A thread that has returned or jumped from the handler does neither.
static __always_inline bool is_in_handler(const struct last_symptom *symptom, struct task_struct *thread, u64 stack)
{
	enum { MIN_FRAME_SIZE = 1024 };

	if (stack - BPF_CORE_READ(thread, sas_ss_sp) < BPF_CORE_READ(thread, sas_ss_size))
		return true;
	u64 blocked = word_at((void *)thread + bpf_core_field_offset(struct task_struct, blocked), 0);
	return blocked >> (symptom->fault - 1) & 1 && stack + MIN_FRAME_SIZE < symptom->stack;
}

// The thread that gave the symptom must be exiting.
__noinline int conclude_symptom(struct last_symptom *symptom)
{
	if (!symptom)
		return 0;
	struct task_struct *thread = (void *)symptom->thread;
	struct pt_regs *regs = (void *)symptom->regs;
	bool still_applies = symptom->kind == SYMPTOM_HANDLER ? is_in_handler(symptom, thread, BPF_CORE_READ(regs, sp))
							      : is_recent_message(symptom);

	symptom->own_exit = still_applies && READ_CALL_NUMBER(regs) == SYS_EXIT_GROUP;
	symptom->thread = 0;
	return 0;
}
