// Recognises the fixed messages with which runtimes give up. To the kernel, such an end looks like any other exit or
// abort. The ends of a write to stdout or stderr are compared here, and none of its bytes leave the kernel.
//
// A message alone proves nothing, since any program can pass one on. Userspace also asks for the right kind of end.
#pragma once
#include "refusal.h"
#include "symptom.h"

enum { STDOUT = 1, STDERR, SHORTEST_MESSAGE = sizeof "panic: " - 1, TEXT_WORDS = 3 };

// The start or the end of a write. A short write is padded with NULs.
struct text {
	u64 words[TEXT_WORDS];
};

// The compiler reduces this to a comparison with three constants. What does not fit into a text is ignored.
static __always_inline bool has_prefix(const struct text *text, const char *prefix, u64 length)
{
	u64 difference = 0;

#pragma unroll
	for (u64 word = 0; word < TEXT_WORDS; word++) {
		u64 wanted = 0, mask = 0;
#pragma unroll
		for (u64 i = 0; i < sizeof(u64); i++) {
			if (word * sizeof(u64) + i < length) {
				wanted |= (u64)prefix[word * sizeof(u64) + i] << 8 * i;
				mask |= 0xffULL << 8 * i;
			}
		}
		difference |= (text->words[word] & mask) ^ wanted;
	}
	return !difference;
}

#define STARTS(text, literal) has_prefix(text, literal, sizeof literal - 1)

// These count only in a process that was refused memory.
static __always_inline bool says_no_memory(const struct text *head, const struct text *tail)
{
	return STARTS(head, "runtime: out of memory") || STARTS(head, "runtime: cannot allocate") ||  // Go
	       STARTS(head, "out of memory\0") || STARTS(head, "out of memory allocating") ||         // Go
	       STARTS(head, "failed to reserve page s") ||                                            // Go
	       STARTS(head, "MemoryError") ||                                                         // Python
	       STARTS(head, "std::bad_alloc\0") ||                                                    // C++
	       STARTS(head, "memory allocation of ") ||                                               // Rust
	       STARTS(head, "virtual memory exhausted") ||                                            // GCC
	       STARTS(head, "Out of memory!") || STARTS(head, "Out of memory in ") ||                 // Perl
	       STARTS(head, "Fatal process out of mem") ||                                            // V8
	       STARTS(head, "\n\n#\n# Fatal process out ") ||                                         // V8
	       STARTS(tail, "- process out of memory\n");                                             // Node.js
}

static __always_inline enum symptom symptom_in(const struct call *call, const struct text *head,
					       const struct text *tail, const struct process *process)
{
	if (STARTS(head, "Terminating due to java.") || STARTS(head, "Aborting due to java.lan")) {
		bool is_heap = STARTS(tail, "yError: Java heap space\n") || STARTS(tail, "overhead limit exceeded\n");
		return is_heap ? SYMPTOM_JAVA_HEAP : SYMPTOM_JAVA_MEMORY;
	}
	bool is_java_refused = STARTS(head, "# There is insufficient ") || STARTS(head, "Could not reserve enough");
	if (is_java_refused && was_refused_memory(process))
		return SYMPTOM_NO_MEMORY;
	if (call->args[0] != STDERR)
		return NO_SYMPTOM;
	if (STARTS(head, "FATAL ERROR: ") && STARTS(tail, "ript heap out of memory\n"))
		return SYMPTOM_NODE_HEAP;
	if (STARTS(head, "\n<--- Last few GCs --->"))
		return SYMPTOM_NODE_GIVES_UP;
	// Go writes each part of a message by itself. A program that logs a recovered panic adds a newline.
	bool is_go_panic = STARTS(head, "runtime error: invalid m") && STARTS(tail, " nil pointer dereference");
	if (process->symptom.fault && (is_go_panic || STARTS(head, "unexpected fault address")))
		return SYMPTOM_GO_FAULT;
	return was_refused_memory(process) && says_no_memory(head, tail) ? SYMPTOM_NO_MEMORY : NO_SYMPTOM;
}

// Python and Go write these first, so a message from before them was about an error that the program has survived.
static __always_inline bool begins_another_error(const struct text *head)
{
	return STARTS(head, "Traceback (most recent c") || STARTS(head, "panic: \0");
}

// The call is a write that has succeeded.
__noinline int note_last_words(const struct call *call, struct process *process)
{
	struct text head = {}, tail = {};

	if (!call || !process)
		return 0;
	u64 size = call->result;
	if (size >= sizeof tail) {
		bpf_probe_read_user(&tail, sizeof tail, (void *)call->args[1] + size - sizeof tail);
		size = sizeof head;
	}
	barrier_var(size);
	if (size > sizeof head || bpf_probe_read_user(&head, size, (void *)call->args[1]))
		return 0;
	enum symptom kind = symptom_in(call, &head, &tail, process);
	if (kind)
		note_symptom(&process->symptom, kind);
	else if (process->symptom.kind > SYMPTOM_HANDLER && begins_another_error(&head))
		process->symptom.kind = NO_SYMPTOM;
	return 0;
}
