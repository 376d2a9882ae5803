// Docker's daemon starts a job's containers, so no fork links them to the job. The link is the request on the
// daemon's socket. Every write to a Unix stream socket goes through unix_stream_sendmsg in the writer's own task, so
// a hook there sees which process sent a request.
//
// The hook sends only the start of each request and of its answer, for userspace to parse. It follows the state of
// each connection to leave out the bodies and streams between them. Unless the whole host is tracked, it sends
// nothing until a member has made a request.
#include "docker_socket.h"
#include "nesting.h"
#include "runtime.h"

// UPGRADED means that the connection has left HTTP, as it does for `docker attach`.
enum connection_state { AWAITING_REQUEST, AWAITING_ANSWER, UPGRADED };

struct connection {
	struct identity account;
	u32 job;
	u32 round; // the value of traffic_round when the entry was written
	u64 state;
};

// Keyed by the inode number of the client's socket. If an entry is evicted, userspace gets an answer without a
// request, and reports that for the job.
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__type(key, u64);
	__type(value, struct connection);
} connections SEC(".maps");

// Raised by userspace each time it attaches the hook. Entries of earlier rounds have missed traffic, and are ignored.
u32 traffic_round;

// This exists from Linux 6.2. It gives an address a type, so that plain loads can read it instead of helper calls.
// The cast itself costs nothing at run time.
extern void *bpf_rdonly_cast(const void *address, u32 type) __attribute__((section(".ksyms")));
#define CAST(address, type) ((type *)bpf_rdonly_cast(address, bpf_core_type_id_kernel(type)))

// A quick test of the first 8 bytes of the name, which rules out nearly every socket without a helper call.
// timespec64 is used only because it begins with an 8-byte field.
static __always_inline bool may_be_docker_socket(struct unix_sock *socket)
{
	struct unix_address *address = socket->addr;

	return address && CAST(name_in(address, address->len), struct timespec64)->tv_sec == *(const s64 *)SOCKET_NAME;
}

static __always_inline u64 inode_of(struct sock *sk) { return BPF_CORE_READ(sk, sk_socket, file, f_inode, i_ino); }

// Sets piece to the first buffer of the write. It stays empty unless the data is in the writer's own memory.
static __noinline void first_piece(struct msghdr *message, u64 length, struct iovec *piece)
{
	struct iov_iter *iter = &message->msg_iter;
	u8 type = BPF_CORE_READ(iter, iter_type);
	const void *source = NULL;

	if (bpf_core_field_exists(iter->ubuf))
		source = BPF_CORE_READ(iter, ubuf); // ubuf and iov are in one union.
	else
		source = BPF_CORE_READ(iter, iov);
	if (type == bpf_core_enum_value(enum iter_type, ITER_IOVEC))
		bpf_probe_read_kernel(piece, sizeof *piece, source);
	else if (bpf_core_enum_value_exists(enum iter_type, ITER_UBUF) &&
		 type == bpf_core_enum_value(enum iter_type, ITER_UBUF))
		*piece = (struct iovec){(void *)source, length};
}

static __noinline void send_traffic(enum kind kind, struct sock *sk, u64 inode, struct connection *connection,
				    struct iovec *piece)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct traffic_record *record = reserve(sizeof *record + HEAD_SIZE, connection->job, &connection->account);
	u64 length = piece->length;

	if (!record)
		return;
	record->header = header(kind, is_brood_socket((void *)sk) ? FLAG_FROM_BROOD : 0);
	record->process = identify(task);
	record->connection = inode;
	record->uid = task->real_cred->uid.val;
	record->peer = peer_of(sk);
	// Docker's daemon need not be tracked, so the record describes the writer.
	record->namespace_init = namespace_init_of(task);
	bpf_core_read(record->name, sizeof record->name, &task->group_leader->comm);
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

static __always_inline void handle_request(struct sock *sk, struct iovec *piece)
{
	u64 inode = inode_of(sk);
	struct connection *known = find_connection(inode);

	if (known && known->state != AWAITING_REQUEST)
		return;
	struct identity id = identify(bpf_get_current_task_btf());
	struct process *process = find_process(&id);
	if (!process && !is_docker_followed())
		return;
	struct connection connection = {
		.account = process ? process->account : id,
		.job = process ? process->job : outsiders_share(),
		.round = traffic_round,
		.state = AWAITING_ANSWER,
	};
	if (!is_docker_followed())
		docker_used = ring_is_shared = true;
	bpf_map_update_elem(&connections, &inode, &connection, BPF_ANY);
	send_traffic(KIND_REQUEST, sk, inode, &connection, piece);
}

static __always_inline void handle_answer(struct sock *sk, struct sock *client, struct iovec *piece)
{
	struct {
		u64 version;
		u32 status;
	} line = {};
	enum { LINE_SIZE = sizeof "HTTP/1.1 200" - 1 };
	const u64 without_minor = ~0ULL >> 8;

	// Ignore all that is not the status line of a final answer. "100 Continue" is followed by another.
	if (piece->length < LINE_SIZE || bpf_probe_read_user(&line, LINE_SIZE, piece->base) ||
	    (line.version ^ *(const u64 *)"HTTP/1.1") & without_minor || line.status == *(const u32 *)" 100")
		return;
	u64 inode = inode_of(client);
	struct connection *known = find_connection(inode), connection = {.job = outsiders_share()};
	if (known) {
		if (known->state == UPGRADED)
			return;
		known->state = line.status == *(const u32 *)" 101" ? UPGRADED : AWAITING_REQUEST;
		connection = *known;
	}
	// Only the body of "201 Created" is needed, for the ID of the new container.
	if (line.status != *(const u32 *)" 201")
		piece->length = LINE_SIZE;
	send_traffic(KIND_ANSWER, sk, inode, &connection, piece);
}

static __always_inline int handle_send(u64 *args)
{
	struct sock *sk = ((struct socket *)args[0])->sk;
	struct sock *peer = BPF_CORE_READ((struct unix_sock *)sk, peer);
	bool is_server = is_docker_socket((void *)sk);
	struct iovec piece = {};

	if (!args[2] || (!is_server && !is_docker_socket((void *)peer)))
		return 0;
	first_piece((void *)args[1], args[2], &piece);
	if (!is_server)
		handle_request(sk, &piece);
	else if (is_docker_followed())
		handle_answer(sk, peer, &piece);
	return 0;
}

// This runs at every write to a Unix stream socket on the host.
SEC("fentry/unix_stream_sendmsg")
int on_send(u64 *args)
{
	struct unix_sock *own = CAST(((struct socket *)args[0])->sk, struct unix_sock);

	return may_be_docker_socket(own) || may_be_docker_socket(CAST(own->peer, struct unix_sock)) ? handle_send(args) : 0;
}

// The slower variant for kernels before Linux 6.2, which have no bpf_rdonly_cast.
SEC("fentry/unix_stream_sendmsg")
int on_send_uncast(u64 *args) { return handle_send(args); }
