// The word that identifies a mark. `brood mark` has it as argv[0], and an adapter writes it before its message.
#pragma once
#include "kernel.h"

// This must equal model.MarkProgram.
#define MARK_WORD "brood:mark"

// Returns whether the current process's memory at address holds MARK_WORD and its NUL.
static __always_inline bool starts_as_mark(u64 address)
{
	const char word[16] = MARK_WORD;
	u64 text[2] = {};

	bpf_probe_read_user(text, sizeof MARK_WORD, (void *)address);
	return text[0] == *(const u64 *)word && text[1] == *(const u64 *)(word + 8);
}
