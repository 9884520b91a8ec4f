/*
 * Sending and receiving on local sockets. local.h has the invariants.
 *
 * Nothing is dropped: a sender waits while the receiver's queue is as large as its own SO_SNDBUF.
 * Once all queues together have their share of memory, only an empty one takes a chunk. So a sender
 * never depends on any reader but its own.
 */
#include "local.h"

#include <kernel/mm.h>
#include <kernel/poll.h>
#include <kernel/signal.h>
#include <kernel/slab.h>

/* One message, or a piece of a stream. */
struct chunk {
	struct list_head link;	   /* net_lock */
	unsigned size;		   /* immutable */
	unsigned taken;		   /* write: `busy` and net_lock; of a stream */
	struct socket_name sender; /* immutable once queued */
	char data[];
};

static size_t all_queued; /* write: net_lock */

/* A socket for datagrams does not know who sends to it, so all their senders wait here. */
static DEFINE_WAIT_QUEUE(datagram_room);

static struct wait_queue *room_queue(struct local_socket *sender)
{
	return has_connections(sender) ? &sender->socket.changed : &datagram_room;
}

static void wake_senders(struct local_socket *receiver)
{
	if (!has_connections(receiver))
		wake_up_events(&datagram_room, POLL_WRITABLE);
	else if (receiver->peer)
		wake_up_events(&receiver->peer->socket.changed, POLL_WRITABLE);
}

void local_wake_all(struct local_socket *local)
{
	wake_up(&local->socket.changed);
	wake_senders(local);
}

/* Context: net_lock. */
static void account(struct socket *socket, int bytes)
{
	WRITE_ONCE(socket->queued, socket->queued + bytes);
	WRITE_ONCE(all_queued, all_queued + bytes);
}

/* The one after `previous`, or the first if that is NULL; NULL at the end. Context: net_lock. */
static struct chunk *next_chunk(const struct socket *socket, const struct chunk *previous)
{
	struct list_head *next = previous ? previous->link.next : socket->queue.next;

	return next == &socket->queue ? NULL : list_entry(next, struct chunk, link);
}

/* Context: net_lock. */
static void drop_chunk(struct socket *socket, struct chunk *chunk)
{
	list_del(&chunk->link);
	account(socket, -(int)ksize(chunk));
	kfree(chunk);
}

void local_drop_queue(struct local_socket *local)
{
	struct chunk *chunk, *next;

	list_for_each_entry_safe(chunk, next, &local->socket.queue, link)
		drop_chunk(&local->socket, chunk);
}

static bool must_wait_to_send(const struct socket *sender, const struct socket *receiver)
{
	unsigned queued = READ_ONCE(receiver->queued);

	if (!queued || READ_ONCE(sender->write_shut) || READ_ONCE(receiver->read_shut))
		return false;
	return queued >= (unsigned)READ_ONCE(sender->options.send_buffer) ||
	       READ_ONCE(all_queued) >= socket_memory_share();
}

/* Context: net_lock. */
static int enqueue(struct local_socket *sender, struct local_socket *receiver, struct chunk *chunk)
{
	if (!has_connections(sender) && receiver->closed)
		return -ECONNREFUSED;
	if (sender->socket.write_shut || receiver->socket.read_shut)
		return -EPIPE;
	if (receiver->peer && receiver->peer != sender)
		return -EPERM;
	if (must_wait_to_send(&sender->socket, &receiver->socket))
		return -EAGAIN;
	chunk->sender = sender->name;
	list_add_tail(&chunk->link, &receiver->socket.queue);
	account(&receiver->socket, (int)ksize(chunk));
	wake_up_events(&receiver->socket.changed, POLL_READABLE);
	return 0;
}

static int send_chunk(struct local_socket *sender, struct local_socket *receiver,
		      struct message *message, size_t size, u64 deadline)
{
	struct chunk *chunk;
	int err;

	oom_make_room();
	chunk = kmalloc(sizeof(*chunk) + size);
	if (!chunk)
		return -ENOBUFS;
	chunk->size = size;
	chunk->taken = 0;
	err = io_copy_in(&message->io, chunk->data, size);
	while (!err) {
		mutex_lock(&net_lock);
		err = enqueue(sender, receiver, chunk);
		mutex_unlock(&net_lock);
		if (err != -EAGAIN || message->flags & MSG_DONTWAIT)
			break;
		err = socket_wait(room_queue(sender),
				  !must_wait_to_send(&sender->socket, &receiver->socket), deadline);
	}
	if (err)
		kfree(chunk);
	return err;
}

/* Returns a reference, or an error. */
static struct local_socket *find_receiver(struct local_socket *sender,
					  const struct message *message)
{
	bool named = message->named && message->name.length;
	struct local_socket *peer;

	if (named && !has_connections(sender))
		return local_find(&message->name, SOCK_DGRAM);
	mutex_lock(&net_lock);
	if (named && sender->socket.type == SOCK_STREAM)
		peer = ERR_PTR(sender->peer ? -EISCONN : -EOPNOTSUPP);
	else
		peer = sender->peer ? local_get(sender->peer) : ERR_PTR(-ENOTCONN);
	mutex_unlock(&net_lock);
	return peer;
}

long local_send(struct socket *socket, struct message *message)
{
	u64 deadline = socket_deadline(READ_ONCE(socket->options.send_timeout));
	size_t total = message->io.size, done = 0;
	struct local_socket *sender = local_of(socket), *receiver;
	bool stream = socket->type == SOCK_STREAM;
	int err = 0;

	if (!stream && total > (size_t)READ_ONCE(socket->options.send_buffer))
		return -EMSGSIZE;
	receiver = find_receiver(sender, message);
	if (IS_ERR(receiver))
		return PTR_ERR(receiver);
	if (!stream) {
		err = send_chunk(sender, receiver, message, total, deadline);
		done = err ? 0 : total;
	} else if (READ_ONCE(socket->write_shut)) {
		err = -EPIPE;
	}
	while (stream && !err && done < total) {
		size_t size = min(total - done, STREAM_CHUNK_SIZE - sizeof(struct chunk));

		err = send_chunk(sender, receiver, message, size, deadline);
		done += err ? 0 : size;
	}
	local_put(receiver);
	if (stream && !done && err == -EPIPE && !(message->flags & MSG_NOSIGNAL))
		signal_raise(SIGPIPE);
	return done ? (long)done : err;
}

/*
 * Copies what is queued: one message, or as much of a stream as fits. Returns the length, 0 at the
 * end, or an error: -EAGAIN if there is nothing yet. Context: `busy`.
 */
static long take(struct local_socket *local, struct message *message, bool report_error)
{
	struct socket *socket = &local->socket;
	bool stream = socket->type == SOCK_STREAM, peek = message->flags & MSG_PEEK;
	struct chunk *chunk;
	long done = 0;
	int err = 0;

	mutex_lock(&net_lock);
	chunk = next_chunk(socket, NULL);
	if (has_connections(local) && !local->peer)
		err = stream ? -EINVAL : -ENOTCONN;
	else if (!chunk && report_error && socket->error)
		err = socket_take_error(socket);
	else if (!chunk && !socket->read_shut)
		err = -EAGAIN;
	while (chunk) {
		size_t left = chunk->size - chunk->taken, size = min(left, message->io.size);
		struct chunk *next;

		mutex_unlock(&net_lock);
		err = io_copy_out(&message->io, chunk->data + chunk->taken, size);
		mutex_lock(&net_lock);
		if (err)
			break;
		message->name = chunk->sender;
		message->named = chunk->sender.length > (int)sizeof(chunk->sender.family);
		message->truncated = !stream && size < left;
		done += (long)(!stream && message->flags & MSG_TRUNC ? left : size);
		next = stream && message->io.size ? next_chunk(socket, chunk) : NULL;
		if (!peek && stream && size < left) {
			chunk->taken += size;
		} else if (!peek) {
			drop_chunk(socket, chunk);
			wake_senders(local);
		}
		chunk = next;
	}
	mutex_unlock(&net_lock);
	return done ? done : err;
}

long local_receive(struct socket *socket, struct message *message)
{
	u64 deadline = socket_deadline(READ_ONCE(socket->options.receive_timeout));
	bool wants_all = socket->type == SOCK_STREAM &&
			 (message->flags & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL;
	struct local_socket *local = local_of(socket);
	long done = 0, result;

	if (message->flags & MSG_OOB)
		return -EOPNOTSUPP;
	do {
		mutex_lock(&local->busy);
		result = take(local, message, !done);
		mutex_unlock(&local->busy);
		if (result == -EAGAIN && !(message->flags & MSG_DONTWAIT)) {
			result = socket_wait(&socket->changed, socket_has_news(socket), deadline);
			if (result)
				break;
		} else if (result > 0 && wants_all && message->io.size) {
			done += result;
		} else {
			done += max(result, 0L);
			break;
		}
	} while (true);
	return done ? done : result;
}

unsigned local_poll(struct socket *socket, struct poll_table *table)
{
	struct local_socket *local = local_of(socket);
	unsigned state;

	poll_wait(table, &socket->changed);
	if (!has_connections(local))
		poll_wait(table, &datagram_room);
	mutex_lock(&net_lock);
	state = socket_poll_input(socket);
	if (local->listening)
		state |= local->arrival_count ? POLL_READABLE : 0;
	else if (!local->peer)
		state |= POLL_WRITABLE | (has_connections(local) ? POLLHUP : 0);
	else if (!must_wait_to_send(socket, &local->peer->socket))
		state |= POLL_WRITABLE;
	mutex_unlock(&net_lock);
	return state;
}

/* Of datagrams, only the first counts. */
int local_readable_bytes(struct socket *socket)
{
	const struct chunk *chunk = NULL;
	unsigned bytes = 0;

	mutex_lock(&net_lock);
	while ((chunk = next_chunk(socket, chunk))) {
		bytes += chunk->size - chunk->taken;
		if (socket->type == SOCK_DGRAM)
			break;
	}
	mutex_unlock(&net_lock);
	return (int)bytes;
}
