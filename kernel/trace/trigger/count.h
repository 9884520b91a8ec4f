#ifndef TRACE_COUNT_H
#define TRACE_COUNT_H

#include <trace/base.h>

/* Takes one, unless none is left. The swap is retried only when another CPU has changed it. */
TRACE_INLINE bool trace_take_one(unsigned long *count)
{
	unsigned long left = trace_load(*count);

	while (left && !trace_swap(*count, left, left - 1))
		;
	return left;
}

#endif
