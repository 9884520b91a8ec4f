/* Waiting for a lock that another holds. */
#ifndef TRACE_EVENTS_LOCK_H
#define TRACE_EVENTS_LOCK_H

#include <trace/tracepoint.h>

#undef TRACE_SYSTEM
#define TRACE_SYSTEM lock

#define CONTENTION_SPIN 0x01
#define CONTENTION_MUTEX 0x20

/* clang-format off */

TRACE_EVENT(contention_begin,
	TP_PROTO(void *lock, unsigned int flags),
	TP_ARGS(lock, flags),
	TP_STRUCT__entry(
		__field(void *, lock_addr)
		__field(unsigned int, flags)
	),
	TP_fast_assign(
		__entry->lock_addr = lock;
		__entry->flags = flags;
	),
	TP_printk("%p (flags=%s)", __entry->lock_addr,
		__print_flags(__entry->flags, "|",
			{ CONTENTION_SPIN, "SPIN" }, { CONTENTION_MUTEX, "MUTEX" }))
);

/* `ret` is 0 if the lock was taken, or the errno with which the wait gave up. */
TRACE_EVENT(contention_end,
	TP_PROTO(void *lock, int ret),
	TP_ARGS(lock, ret),
	TP_STRUCT__entry(
		__field(void *, lock_addr)
		__field(int, ret)
	),
	TP_fast_assign(
		__entry->lock_addr = lock;
		__entry->ret = ret;
	),
	TP_printk("%p (ret=%d)", __entry->lock_addr, __entry->ret)
);

/* clang-format on */

#endif
