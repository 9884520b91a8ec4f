/*
 * The loopback device, which receives whatever it sends.
 *
 * Receiving a packet may send an answer. That waits in the backlog until the outermost transmit
 * gets to it, so the stack never nests deeper than one answer, and the backlog is empty whenever
 * net_lock is free. It drains, because a reply never causes another.
 */
#include "net.h"

#include <kernel/node.h>
#include <trace/events/net.h>

#define LINK_ADDRESS_LENGTH 6
#define LINK_TYPE_IPV4 0x0800

/* Ethernet's, with addresses that are all zeroes. */
struct link_header {
	u8 destination[LINK_ADDRESS_LENGTH], source[LINK_ADDRESS_LENGTH];
	be16 type;
};

DEFINE_MUTEX(net_lock);

static struct {
	bool down; /* one word, read and written without a lock */

	/* net_lock */
	bool draining;
	struct list_head backlog;
	u64 packets, bytes; /* sent, and so also received; without link headers */
	u64 dropped;	    /* sent while the device was down */
} loopback = { .backlog = LIST_HEAD_INIT(loopback.backlog) };

bool loopback_is_up(void)
{
	return !READ_ONCE(loopback.down);
}

void loopback_set_up(bool up)
{
	WRITE_ONCE(loopback.down, !up);
}

static void loop_back(struct packet *packet)
{
	packet_pull(packet, sizeof(struct link_header));
	loopback.packets++;
	loopback.bytes += packet->length;
	trace_netif_rx(packet, packet->length, LOOPBACK_NAME);
	list_add_tail(&packet->link, &loopback.backlog);
}

static void drain_backlog(void)
{
	loopback.draining = true;
	while (!list_empty(&loopback.backlog)) {
		struct packet *packet = list_first_entry(&loopback.backlog, struct packet, link);

		list_del(&packet->link);
		trace_netif_receive_skb(packet, packet->length, LOOPBACK_NAME);
		ip_receive(packet);
	}
	loopback.draining = false;
}

void loopback_transmit(struct packet *packet)
{
	struct link_header *header = packet_push(packet, sizeof(*header));
	unsigned length = packet->length;

	*header = (struct link_header){ .type = htons(LINK_TYPE_IPV4) };
	trace_net_dev_queue(packet, length, LOOPBACK_NAME);
	if (!loopback_is_up()) {
		loopback.dropped++;
		packet_put(packet);
		return;
	}
	loop_back(packet);
	trace_net_dev_xmit(packet, length, 0, LOOPBACK_NAME);
	if (!loopback.draining)
		drain_backlog();
}

static int devices_show(struct file *file __maybe_unused, struct text *text)
{
	text_puts(text,
		  "Inter-|   Receive                                                |  Transmit\n"
		  " face |bytes    packets errs drop fifo frame compressed multicast"
		  "|bytes    packets errs drop fifo colls carrier compressed\n");
	mutex_lock(&net_lock);
	text_printf(text, "%6s: %7lu %7lu    0    0    0     0          0         0", LOOPBACK_NAME,
		    loopback.bytes, loopback.packets);
	text_printf(text, " %8lu %7lu    0 %4lu    0     0       0          0\n", loopback.bytes,
		    loopback.packets, loopback.dropped);
	mutex_unlock(&net_lock);
	return 0;
}

static const struct node net_nodes[] = {
	{ "dev", S_IFREG | 0444, .show = devices_show },
	{ 0 },
};

NODE_ADD(proc_root, "net", S_IFDIR | 0555, .children = net_nodes);
