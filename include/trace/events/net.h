/* Packets that pass through a network device. */
#ifndef TRACE_EVENTS_NET_H
#define TRACE_EVENTS_NET_H

#include <trace/tracepoint.h>

#undef TRACE_SYSTEM
#define TRACE_SYSTEM net

/* clang-format off */

DECLARE_EVENT_CLASS(net_dev_template,
	TP_PROTO(void *packet, unsigned int length, const char *device),
	TP_ARGS(packet, length, device),
	TP_STRUCT__entry(
		__field(void *, skbaddr)
		__field(unsigned int, len)
		__string(name, device)
	),
	TP_fast_assign(
		__entry->skbaddr = packet;
		__entry->len = length;
		__assign_str(name);
	),
	TP_printk("dev=%s skbaddr=%p len=%u", __get_str(name), __entry->skbaddr, __entry->len)
);

/* A packet is handed to a device. The length includes the link header. */
DEFINE_EVENT(net_dev_template, net_dev_queue,
	TP_PROTO(void *packet, unsigned int length, const char *device),
	TP_ARGS(packet, length, device)
);

/* A device has received a packet, and has taken off the link header. */
DEFINE_EVENT(net_dev_template, netif_rx,
	TP_PROTO(void *packet, unsigned int length, const char *device),
	TP_ARGS(packet, length, device)
);

/* A received packet goes up to the protocols. */
DEFINE_EVENT(net_dev_template, netif_receive_skb,
	TP_PROTO(void *packet, unsigned int length, const char *device),
	TP_ARGS(packet, length, device)
);

/* A device has sent a packet, if `rc` is 0. The length includes the link header. */
TRACE_EVENT(net_dev_xmit,
	TP_PROTO(void *packet, unsigned int length, int rc, const char *device),
	TP_ARGS(packet, length, rc, device),
	TP_STRUCT__entry(
		__field(void *, skbaddr)
		__field(unsigned int, len)
		__field(int, rc)
		__string(name, device)
	),
	TP_fast_assign(
		__entry->skbaddr = packet;
		__entry->len = length;
		__entry->rc = rc;
		__assign_str(name);
	),
	TP_printk("dev=%s skbaddr=%p len=%u rc=%d", __get_str(name), __entry->skbaddr,
		__entry->len, __entry->rc)
);

/* clang-format on */

#endif
