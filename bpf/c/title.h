// A zygote's children never exec. They say what they are by overwriting their
// arguments with a title, and have done so when they start their first thread.
#pragma once
#include "ring.h"

enum { TITLE_SIZE = 4096 };

// Must run in the process itself, while it has its mm.
static __noinline void send_title(const struct identity *id, struct process *process, struct mm_struct *mm)
{
	const char *start = (const char *)mm->arg_start;
	u64 length = mm->arg_end - mm->arg_start;
	char last = 0;

	process->title_due = false;
	struct title_record *record = reserve(sizeof *record + TITLE_SIZE, &process->account);
	if (!record) {
		process->lossy = true; // at exit this is a copy, which lose cannot reach
		return;
	}
	record->header = header(KIND_TITLE, 0);
	record->process = *id;

	// A long title runs on over the old environment, and so overwrites the last
	// NUL. Reading only to the title's own NUL keeps out of what remains of it.
	bpf_probe_read_user(&last, 1, start + length - 1);
	if (last) {
		long copied = bpf_probe_read_user_str(record + 1, TITLE_SIZE, start);
		record->length = copied > 0 ? copied : 0;
	} else {
		barrier_var(length);
		if (length > TITLE_SIZE)
			length = TITLE_SIZE;
		record->length = bpf_probe_read_user(record + 1, length, start) ? 0 : length;
	}
	submit(record);
}
