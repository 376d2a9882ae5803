// Docker's daemon starts a job's containers, so no fork links them to the job. What does
// is the request on the daemon's socket, which is written in the client's own task.
//
// The hook on sending passes on the start of each request and of its answer, and
// nothing of the bodies and streams between them. Userspace parses those.
#include "ring.h"

enum turn { CLIENTS_TURN, SERVERS_TURN, UPGRADED };

struct connection {
	struct identity account;
	u32 job;
	u32 round;
	u64 turn;
};

// By the inode of the client's socket. An entry that is pushed out leaves an answer
// without a request, which userspace tells the job of.
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__type(key, u64);
	__type(value, struct connection);
} connections SEC(".maps");

// Set by userspace each time it attaches the hook. Older entries have missed turns.
u32 traffic_round;

#define SOCKET_NAME "docker.sock"

// From Linux 6.2. It gives an address a type, so that plain loads can read it, and costs nothing itself.
extern void *bpf_rdonly_cast(const void *address, u32 type) __attribute__((section(".ksyms")));
#define CAST(address, type) ((type *)bpf_rdonly_cast(address, bpf_core_type_id_kernel(type)))

// Returns where the name would begin. A path's address has a family before it, and one NUL behind.
static __always_inline void *tail_of(struct unix_address *address, int length)
{
	return (void *)address + bpf_core_field_offset(struct unix_address, name) + (length & 127) - sizeof SOCKET_NAME;
}

// An accepted socket shares the address of its listener.
static __noinline bool is_dockers(struct unix_sock *socket)
{
	struct unix_address *address = BPF_CORE_READ(socket, addr);
	const char name[16] = SOCKET_NAME;
	u64 tail[2] = {};

	if (address)
		bpf_probe_read_kernel(tail, sizeof SOCKET_NAME, tail_of(address, BPF_CORE_READ(address, len)));
	return tail[0] == *(const u64 *)name && tail[1] == *(const u64 *)(name + 8);
}

// This rules out nearly every socket without a call. Any type that begins with eight bytes serves for the name.
static __always_inline bool may_be_dockers(struct unix_sock *socket)
{
	struct unix_address *address = socket->addr;

	return address && CAST(tail_of(address, address->len), struct timespec64)->tv_sec == *(const s64 *)SOCKET_NAME;
}

// event.SocketSignature is the same. The NUL makes the name an abstract one.
#define SOCKET_SIGNATURE "\0brood::"

// brood gives its own end of a connection a name, which other clients have no reason to do.
static __always_inline bool is_broods(struct unix_sock *socket)
{
	struct unix_address *address = BPF_CORE_READ(socket, addr);
	u64 start = 0;

	if (address)
		bpf_core_read(&start, sizeof start, &address->name[0].sun_path);
	return start == *(const u64 *)SOCKET_SIGNATURE;
}

static __always_inline u64 inode_of(struct sock *sk) { return BPF_CORE_READ(sk, sk_socket, file, f_inode, i_ino); }

static __always_inline u32 peer_of(struct sock *sk) { return number_in_namespace(BPF_CORE_READ(sk, sk_peer_pid)); }

// Returns the first piece of what is being written, which is empty unless it is in the writer's memory.
static __noinline void first_piece(struct msghdr *message, u64 length, struct iovec *piece)
{
	struct iov_iter *iter = &message->msg_iter;
	u8 type = BPF_CORE_READ(iter, iter_type);
	const void *source = NULL;

	if (bpf_core_field_exists(iter->ubuf))
		source = BPF_CORE_READ(iter, ubuf); // It shares a union with the vector.
	else
		source = BPF_CORE_READ(iter, iov);
	if (type == bpf_core_enum_value(enum iter_type, ITER_IOVEC))
		bpf_probe_read_kernel(piece, sizeof *piece, source);
	else if (bpf_core_enum_value_exists(enum iter_type, ITER_UBUF) && type == bpf_core_enum_value(enum iter_type, ITER_UBUF))
		*piece = (struct iovec){(void *)source, length};
}

static __noinline void send_traffic(enum kind kind, struct sock *sk, u64 inode, struct connection *connection, struct iovec *piece)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct traffic_record *record = reserve(sizeof *record + HEAD_SIZE, connection->job, &connection->account);
	u64 length = piece->length;

	if (!record)
		return;
	record->header = header(kind, is_broods((void *)sk) ? FLAG_FROM_BROOD : 0);
	record->process = identify(task);
	record->connection = inode;
	record->uid = task->real_cred->uid.val;
	record->peer = peer_of(sk);
	barrier_var(length);
	if (length > HEAD_SIZE)
		length = HEAD_SIZE;
	record->length = bpf_probe_read_user(record + 1, length, piece->base) ? 0 : length;
	submit(record);
}

static __always_inline struct connection *find_connection(u64 inode)
{
	struct connection *connection = bpf_map_lookup_elem(&connections, &inode);

	return connection && connection->round == traffic_round ? connection : NULL;
}

static __always_inline void follow_client(struct sock *sk, struct iovec *piece)
{
	u64 inode = inode_of(sk);
	struct connection *known = find_connection(inode);

	if (known && known->turn != CLIENTS_TURN)
		return;
	struct identity id = identify(bpf_get_current_task_btf());
	struct process *process = find_process(&id);
	struct connection connection = {.account = id, .round = traffic_round, .turn = SERVERS_TURN};
	if (process) {
		connection.account = process->account;
		connection.job = process->job;
	}
	bpf_map_update_elem(&connections, &inode, &connection, BPF_ANY);
	send_traffic(KIND_REQUEST, sk, inode, &connection, piece);
}

static __always_inline void follow_server(struct sock *sk, struct sock *client, struct iovec *piece)
{
	struct {
		u64 version;
		u32 status;
	} line = {};
	enum { LINE_SIZE = sizeof "HTTP/1.1 200" - 1 };
	const u64 without_minor = ~0ULL >> 8;

	if (piece->length < LINE_SIZE || bpf_probe_read_user(&line, LINE_SIZE, piece->base) ||
	    (line.version ^ *(const u64 *)"HTTP/1.1") & without_minor || line.status == *(const u32 *)" 100")
		return;
	u64 inode = inode_of(client);
	struct connection *known = find_connection(inode), connection = {};
	if (known) {
		if (known->turn == UPGRADED)
			return;
		known->turn = line.status == *(const u32 *)" 101" ? UPGRADED : CLIENTS_TURN;
		connection = *known;
	}
	// Only "201 Created" has a body that matters: the new ID.
	if (line.status != *(const u32 *)" 201")
		piece->length = LINE_SIZE;
	send_traffic(KIND_ANSWER, sk, inode, &connection, piece);
}

static __always_inline int follow_send(u64 *args)
{
	struct sock *sk = ((struct socket *)args[0])->sk;
	struct sock *peer = BPF_CORE_READ((struct unix_sock *)sk, peer);
	bool is_server = is_dockers((void *)sk);
	struct iovec piece = {};

	if (!args[2] || (!is_server && !is_dockers((void *)peer)))
		return 0;
	first_piece((void *)args[1], args[2], &piece);
	if (is_server)
		follow_server(sk, peer, &piece);
	else
		follow_client(sk, &piece);
	return 0;
}

// Every write to a Unix stream on the host comes here.
SEC("fentry/unix_stream_sendmsg")
int on_send(u64 *args)
{
	struct unix_sock *own = CAST(((struct socket *)args[0])->sk, struct unix_sock);

	return may_be_dockers(own) || may_be_dockers(CAST(own->peer, struct unix_sock)) ? follow_send(args) : 0;
}

// Before Linux 6.2.
SEC("fentry/unix_stream_sendmsg")
int on_send_uncast(u64 *args) { return follow_send(args); }

// Tells a job that does not follow its containers that it may have some. This runs
// once for a connection, and so costs its traffic nothing. By the return, the sockets' locks are free.
SEC("fexit/unix_stream_connect")
int on_connect(u64 *args)
{
	struct sock *sk = ((struct socket *)args[0])->sk;
	struct sock *peer = BPF_CORE_READ((struct unix_sock *)sk, peer);

	if (!is_dockers((void *)peer))
		return 0;
	struct identity id = identify(bpf_get_current_task_btf());
	struct process *process = find_process(&id);
	if (process) {
		struct connection connection = {.account = process->account, .job = process->job};
		send_traffic(KIND_CONNECT, sk, 0, &connection, &(struct iovec){});
	}
	return 0;
}
