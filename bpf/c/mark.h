// The word by which a mark is known, whichever way it comes.
#pragma once
#include "kernel.h"

// model.MarkProgram is the same.
#define MARK_WORD "brood:mark"

// Returns whether the user's memory at an address is that word and its NUL.
static __always_inline bool starts_as_mark(u64 address)
{
	const char word[16] = MARK_WORD;
	u64 text[2] = {};

	bpf_probe_read_user(text, sizeof MARK_WORD, (void *)address);
	return text[0] == *(const u64 *)word && text[1] == *(const u64 *)(word + 8);
}
