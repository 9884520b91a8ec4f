/*
 * What waits at a socket: packets, and one error.
 *
 * A sender never waits for a receiver: a packet that finds no room is dropped. Each queue has its
 * own limit, and all together have a share of memory. Past that share an empty queue still takes
 * one small packet, so that sockets that are never read cannot starve the others.
 */
#include "socket.h"

#include <kernel/init.h>
#include <kernel/mm.h>
#include <kernel/poll.h>

#define MEMORY_SHARE 16 /* one part in this many */

static size_t memory_share; /* immutable once init runs */
static size_t all_queued;   /* net_lock */

size_t socket_memory_share(void)
{
	return memory_share;
}

static int measure_share(void)
{
	struct mem_totals totals;

	mem_get_totals(&totals);
	memory_share = totals.total * PAGE_SIZE / MEMORY_SHARE;
	return 0;
}
initcall(measure_share);

bool socket_has_news(const struct socket *socket)
{
	return READ_ONCE(socket->queued) || READ_ONCE(socket->error) ||
	       READ_ONCE(socket->read_shut);
}

unsigned socket_poll_input(const struct socket *socket)
{
	unsigned state = 0;

	if (READ_ONCE(socket->queued))
		state |= POLL_READABLE;
	if (READ_ONCE(socket->error))
		state |= POLLERR;
	if (READ_ONCE(socket->read_shut))
		state |= POLL_READABLE | POLLRDHUP | (READ_ONCE(socket->write_shut) ? POLLHUP : 0);
	return state;
}

/* The last packet may overshoot, or one larger than the limit could never be received. */
static bool has_room(const struct socket *socket, const struct packet *packet)
{
	if (all_queued >= memory_share)
		return !socket->queued && packet->footprint <= PAGE_SIZE;
	return socket->queued < (unsigned)socket->options.receive_buffer;
}

void socket_enqueue(struct socket *socket, struct packet *packet)
{
	if (!has_room(socket, packet)) {
		packet_put(packet);
		return;
	}
	list_add_tail(&packet->link, &socket->queue);
	all_queued += packet->footprint;
	WRITE_ONCE(socket->queued, socket->queued + packet->footprint);
	wake_up_events(&socket->changed, POLL_READABLE);
}

struct packet *socket_peek(const struct socket *socket)
{
	return socket->queued ? list_first_entry(&socket->queue, struct packet, link) : NULL;
}

void socket_dequeue(struct socket *socket)
{
	struct packet *packet = list_first_entry(&socket->queue, struct packet, link);

	list_del(&packet->link);
	all_queued -= packet->footprint;
	WRITE_ONCE(socket->queued, socket->queued - packet->footprint);
	packet_put(packet);
}

void socket_set_error(struct socket *socket, int error)
{
	WRITE_ONCE(socket->error, error);
	wake_up_events(&socket->changed, POLLERR);
}

int socket_take_error(struct socket *socket)
{
	int error = socket->error;

	WRITE_ONCE(socket->error, 0);
	return -error;
}
