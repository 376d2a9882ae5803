// Recognising Docker's socket by its name. Any user can create a socket of that name, so it proves nothing.
#pragma once
#include "ring.h"

#define SOCKET_NAME "docker.sock"

// Returns where SOCKET_NAME would begin in an address that ends with it. The length of an address includes the family
// before the path and one NUL after it.
static __always_inline void *name_in(struct unix_address *address, int length)
{
	return (void *)address + bpf_core_field_offset(struct unix_address, name) + (length & 127) - sizeof SOCKET_NAME;
}

// Returns whether this is the daemon's end of a connection. An accepted socket has the address of its listener.
static __noinline bool is_docker_socket(struct unix_sock *socket)
{
	struct unix_address *address = BPF_CORE_READ(socket, addr);
	const char name[16] = SOCKET_NAME;
	u64 tail[2] = {};

	if (address)
		bpf_probe_read_kernel(tail, sizeof SOCKET_NAME, name_in(address, BPF_CORE_READ(address, len)));
	return tail[0] == *(const u64 *)name && tail[1] == *(const u64 *)(name + 8);
}

// This must match event.SocketSignature. The leading NUL, which Go writes as @, makes the name an abstract one.
#define SOCKET_SIGNATURE "\0brood::"

// brood binds its own end of a connection to a name, which other clients have no reason to do.
static __always_inline bool is_brood_socket(struct unix_sock *socket)
{
	struct unix_address *address = BPF_CORE_READ(socket, addr);
	u64 start = 0;

	if (address)
		bpf_core_read(&start, sizeof start, &address->name[0].sun_path);
	return start == *(const u64 *)SOCKET_SIGNATURE;
}

static __always_inline u32 peer_of(struct sock *sk) { return number_in_namespace(BPF_CORE_READ(sk, sk_peer_pid)); }
