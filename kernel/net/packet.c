/* Packet buffers, and the checksum of their contents. */
#include "net.h"

#include <kernel/refs.h>
#include <kernel/slab.h>
#include <kernel/string.h>

/* Enough for the link, IP and UDP headers, and such that IP's is aligned. */
#define HEADROOM 48

/* Charged on top of a packet's size, so that a queue of empty ones is short too. */
#define OVERHEAD 512

struct packet *packet_alloc(size_t length)
{
	size_t size = sizeof(struct packet) + HEADROOM + length;
	struct packet *packet = kmalloc(size);

	if (!packet)
		return NULL;
	*packet = (struct packet){
		.refs = 1,
		.footprint = size + OVERHEAD,
		.data = packet->buffer + HEADROOM,
		.length = length,
	};
	return packet;
}

struct packet *packet_copy(const struct packet *packet)
{
	struct packet *copy = packet_alloc(packet->length);

	if (!copy)
		return NULL;
	memcpy(copy->data, packet->data, packet->length);
	copy->from = packet->from;
	copy->to = packet->to;
	return copy;
}

struct packet *packet_get(struct packet *packet)
{
	refs_get(&packet->refs);
	return packet;
}

void packet_put(struct packet *packet)
{
	if (refs_put(&packet->refs))
		kfree(packet);
}

/* A ones' complement sum comes out the same in either byte order, and over words of any size. */
be16 net_checksum(const void *data, size_t length, u64 sum)
{
	const u8 *bytes = data;
	u32 word;

	for (; length >= sizeof(word); bytes += sizeof(word), length -= sizeof(word)) {
		__builtin_memcpy(&word, bytes, sizeof(word));
		sum += word;
	}
	word = 0;
	memcpy(&word, bytes, length);
	sum += word;
	while (sum > UINT16_MAX)
		sum = (sum & UINT16_MAX) + (sum >> 16);
	return (be16)~sum;
}
