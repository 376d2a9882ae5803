// Signs of a death that a wait status hides. A JVM takes faults by design and programs survive refused memory, so
// neither is sent as it happens. A process keeps its last symptom, and the exit hook says what became of it.
//
// There are two kinds. A thread can exit while it is still in the handler of a fault, as under a sanitizer. Or a
// runtime can print the fixed message with which it gives up; last_words.h recognises those.
#pragma once
#include "process.h"
#include "syscall.h"

static __always_inline u32 symptom_clock(void)
{
	return bpf_ktime_get_boot_ns() >> 20;
}

static __always_inline u32 age_of(const struct last_symptom *symptom)
{
	return symptom_clock() - symptom->time;
}

// These are in units of that clock. A process that goes on for longer than MESSAGE_LASTS after a message has survived
// it. A plain handler that ends its process, and a parent that answers a message with a signal, are PROMPT.
enum { MESSAGE_LASTS = 5000, PROMPT = 500 };

static __always_inline struct pt_regs *note_symptom(struct last_symptom *symptom, enum symptom kind)
{
	struct pt_regs *regs = (void *)bpf_task_pt_regs(bpf_get_current_task_btf());

	symptom->kind = kind;
	symptom->time = symptom_clock();
	symptom->own_exit = false;
	symptom->thread = bpf_get_current_task();
	symptom->regs = (u64)regs;
	return regs;
}

static __always_inline bool is_recent_message(const struct last_symptom *symptom)
{
	return symptom->kind > SYMPTOM_HANDLER && age_of(symptom) < MESSAGE_LASTS;
}

static __always_inline void note_fault(struct last_symptom *symptom, u8 signal)
{
	// A runtime's message says more than the abort that follows it, or than another thread's routine fault.
	if (is_recent_message(symptom))
		return;
	symptom->fault = signal;
	symptom->stack = note_symptom(symptom, SYMPTOM_HANDLER)->sp;
}

// A signal that can end the process replaces its symptom, unless it is an answer to a message.
static __always_inline void forget_symptom(struct last_symptom *symptom, bool is_own_signal)
{
	if (symptom->kind <= SYMPTOM_HANDLER || (!is_own_signal && age_of(symptom) > PROMPT))
		*symptom = (struct last_symptom){};
}

// A handler runs on the thread's alternate stack. Or else it runs below the frame that the kernel has pushed, with its
// signal blocked. A thread that has returned from the handler does neither, but longjmp can leave the signal blocked.
static __always_inline bool is_in_handler(const struct last_symptom *symptom, struct task_struct *thread, u64 stack)
{
	enum { MIN_FRAME_SIZE = 1024 };

	if (stack - BPF_CORE_READ(thread, sas_ss_sp) < BPF_CORE_READ(thread, sas_ss_size))
		return true;
	u64 blocked = word_at((void *)thread + bpf_core_field_offset(struct task_struct, blocked), 0);
	return blocked >> (symptom->fault - 1) & 1 && stack + MIN_FRAME_SIZE < symptom->stack && age_of(symptom) < PROMPT;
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
