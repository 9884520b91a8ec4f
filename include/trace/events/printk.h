/* Each line of the kernel log. */
#ifndef TRACE_EVENTS_PRINTK_H
#define TRACE_EVENTS_PRINTK_H

#include <trace/tracepoint.h>

#undef TRACE_SYSTEM
#define TRACE_SYSTEM printk

/* clang-format off */

TRACE_EVENT(console,
	TP_PROTO(const char *text),
	TP_ARGS(text),
	TP_STRUCT__entry(
		__string(msg, text)
	),
	TP_fast_assign(
		__assign_str(msg);
	),
	TP_printk("%s", __get_str(msg))
);

/* clang-format on */

#endif
