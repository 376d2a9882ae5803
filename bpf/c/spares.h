// Spare entries for the tables of processes and address spaces.
//
// These tables allocate entries on demand. A hook cannot wait for memory, so that fails when the cgroup is at its
// limit, which is when brood matters most. Userspace therefore keeps unused entries in each table. A hook that cannot
// insert deletes one of them, and the next insert on the same CPU gets its memory.
#pragma once
#include "kernel.h"

// The order must match growingTables in spares.go.
enum table { PROCESS_TABLE, SPACE_TABLE, TABLES };

// Spares have keys from this value to twice this value. No PID and no address of an mm lies in that range.
enum { FIRST_SPARE_KEY = 1 << 30 };

// Spares are numbered in the order in which they are made. Only userspace writes spares_made, and only the hooks
// write spares_taken.
u64 spares_made[TABLES], spares_taken[TABLES];

// Another CPU can take the room that a hook has just made, so one insert may use up several spares.
enum { SPARES_PER_INSERT = 4 };

// Returns false if no spare is left.
static __always_inline bool free_spare(void *map, enum table table)
{
	// Before Linux 6.1 the tables are preallocated and have no spares. The check for the type lets the verifier
	// remove the rest there. That matters on arm64 before 5.18, whose JIT refuses an atomic that returns a value.
	if (!bpf_core_type_exists(struct bpf_mem_alloc) || spares_taken[table] >= spares_made[table])
		return false;
	// Both supported architectures are little-endian, so this also works as a 32-bit key.
	u64 key = FIRST_SPARE_KEY + __sync_fetch_and_add(&spares_taken[table], 1) % FIRST_SPARE_KEY;
	bpf_map_delete_elem(map, &key);
	return true;
}

// Works like bpf_map_update_elem, but makes room with spares.
static __always_inline int insert_entry(void *map, enum table table, const void *key, const void *value, u64 flags)
{
	int error = bpf_map_update_elem(map, key, value, flags);

	for (int i = 0; i < SPARES_PER_INSERT && error && error != -EEXIST && free_spare(map, table); i++)
		error = bpf_map_update_elem(map, key, value, flags);
	return error;
}
