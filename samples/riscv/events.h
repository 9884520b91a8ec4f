#ifndef EVENTS_H
#define EVENTS_H

#include <trace/tracepoint.h>

#undef TRACE_SYSTEM
#define TRACE_SYSTEM sample

/* clang-format off */
TRACE_EVENT(collatz,
	TP_PROTO(unsigned int start, unsigned int steps),
	TP_ARGS(start, steps),
	TP_STRUCT__entry(
		__field(unsigned int, start)
		__field(unsigned int, steps)
	),
	TP_fast_assign(
		__entry->start = start;
		__entry->steps = steps;
	),
	TP_printk("start=%u steps=%u", __entry->start, __entry->steps)
);

TRACE_EVENT(tick,
	TP_PROTO(unsigned int count, unsigned long pc),
	TP_ARGS(count, pc),
	TP_STRUCT__entry(
		__field(unsigned int, count)
		__field(unsigned long, pc)
	),
	TP_fast_assign(
		__entry->count = count;
		__entry->pc = pc;
	),
	TP_printk("count=%u pc=%lx", __entry->count, __entry->pc)
);

TRACE_EVENT(numbered,
	TP_PROTO(unsigned int number),
	TP_ARGS(number),
	TP_STRUCT__entry(
		__field(unsigned int, number)
	),
	TP_fast_assign(
		__entry->number = number;
	),
	TP_printk("number=%u", __entry->number)
);
/* clang-format on */

#endif
