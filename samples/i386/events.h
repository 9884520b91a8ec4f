#ifndef EVENTS_H
#define EVENTS_H

#include <trace/tracepoint.h>

#undef TRACE_SYSTEM
#define TRACE_SYSTEM sample

struct Search {
	unsigned last = 1, primes = 0;

	void step();
};

/* clang-format off */
TRACE_EVENT(primes,
	TP_PROTO(const Search &search),
	TP_ARGS(search),
	TP_STRUCT__entry(
		__field(unsigned int, up_to)
		__field(unsigned int, count)
	),
	TP_fast_assign(
		__entry->up_to = search.last;
		__entry->count = search.primes;
	),
	TP_printk("up_to=%u count=%u", __entry->up_to, __entry->count)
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
