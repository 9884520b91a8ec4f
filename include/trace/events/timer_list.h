/* The life of a module's timer that counts in jiffies. Each also has the hrtimer events. */
#ifndef TRACE_EVENTS_TIMER_LIST_H
#define TRACE_EVENTS_TIMER_LIST_H

#include <linux/timer.h>
#include <trace/tracepoint.h>

#undef TRACE_SYSTEM
#define TRACE_SYSTEM timer

/* clang-format off */

DECLARE_EVENT_CLASS(timer_class,
	TP_PROTO(struct timer_list *timer),
	TP_ARGS(timer),
	TP_STRUCT__entry(__field(void *, timer)),
	TP_fast_assign(__entry->timer = timer;),
	TP_printk("timer=%p", __entry->timer)
);

DEFINE_EVENT(timer_class, timer_init, TP_PROTO(struct timer_list *timer), TP_ARGS(timer));
DEFINE_EVENT(timer_class, timer_expire_exit, TP_PROTO(struct timer_list *timer), TP_ARGS(timer));
DEFINE_EVENT(timer_class, timer_cancel, TP_PROTO(struct timer_list *timer), TP_ARGS(timer));

/* `bucket_expiry` is the tick at which it will run. The flags are only the CPU's number. */
TRACE_EVENT(timer_start,
	TP_PROTO(struct timer_list *timer, unsigned long bucket_expiry),
	TP_ARGS(timer, bucket_expiry),
	TP_STRUCT__entry(
		__field(void *, timer)
		__field(void *, function)
		__field(unsigned long, expires)
		__field(unsigned long, bucket_expiry)
		__field(unsigned long, now)
		__field(unsigned int, flags)
	),
	TP_fast_assign(
		__entry->timer = timer;
		__entry->function = timer->function;
		__entry->expires = timer->expires;
		__entry->bucket_expiry = bucket_expiry;
		__entry->now = jiffies;
		__entry->flags = cpu_id();
	),
	TP_printk("timer=%p function=%ps expires=%lu [timeout=%ld] bucket_expiry=%lu cpu=%u",
		__entry->timer, __entry->function, __entry->expires,
		(long)__entry->expires - __entry->now, __entry->bucket_expiry, __entry->flags)
);

TRACE_EVENT(timer_expire_entry,
	TP_PROTO(struct timer_list *timer, unsigned long baseclk),
	TP_ARGS(timer, baseclk),
	TP_STRUCT__entry(
		__field(void *, timer)
		__field(unsigned long, now)
		__field(void *, function)
		__field(unsigned long, baseclk)
	),
	TP_fast_assign(
		__entry->timer = timer;
		__entry->now = jiffies;
		__entry->function = timer->function;
		__entry->baseclk = baseclk;
	),
	TP_printk("timer=%p function=%ps now=%lu baseclk=%lu", __entry->timer, __entry->function,
		__entry->now, __entry->baseclk)
);

/* clang-format on */

#endif
