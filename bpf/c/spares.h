// The tables of processes and spaces allocate their entries as they need them. That
// fails when the cgroup is at its limit, which is when brood matters most. So userspace
// keeps spare entries in each. Deleting one hands its memory to this CPU's next insert.
#pragma once
#include "kernel.h"

// In the order of growingTables in Go.
enum table { PROCESS_TABLE, SPACE_TABLE, TABLES };

// No PID and no address of an mm lies between this and twice this.
enum { FIRST_SPARE_KEY = 1 << 30 };

// Spares are numbered as they are made. Only userspace writes the first count, and
// only the hooks the second.
u64 spares_made[TABLES], spares_taken[TABLES];

static __always_inline void free_spare(void *map, enum table table)
{
	// Before Linux 6.1 the tables are preallocated and have no spares. The check for the type lets the verifier
	// remove the code below there, which matters on arm64: before 5.18 its JIT refuses an atomic with a result.
	if (!bpf_core_type_exists(struct bpf_mem_alloc) || spares_taken[table] >= spares_made[table])
		return;
	// Both targets are little-endian, so this serves as a key of 32 bits too.
	u64 key = FIRST_SPARE_KEY + __sync_fetch_and_add(&spares_taken[table], 1) % FIRST_SPARE_KEY;
	bpf_map_delete_elem(map, &key);
}
