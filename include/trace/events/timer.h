/* The life of a timer. Its address tells one from another. */
#ifndef TRACE_EVENTS_TIMER_H
#define TRACE_EVENTS_TIMER_H

#include <kernel/time.h>
#include <trace/tracepoint.h>

#undef TRACE_SYSTEM
#define TRACE_SYSTEM timer

#define show_hrtimer_mode(mode) \
	__print_symbolic(mode, { 0, "ABS" }, { 1, "REL" }, { 2, "ABS|PINNED" })

/* clang-format off */

TRACE_EVENT(hrtimer_init,
	TP_PROTO(struct timer *hrtimer, clockid_t clockid, enum hrtimer_mode mode),
	TP_ARGS(hrtimer, clockid, mode),
	TP_STRUCT__entry(
		__field(void *, hrtimer)
		__field(clockid_t, clockid)
		__field(enum hrtimer_mode, mode)
	),
	TP_fast_assign(
		__entry->hrtimer = hrtimer;
		__entry->clockid = clockid;
		__entry->mode = mode;
	),
	TP_printk("hrtimer=%p clockid=%s mode=%s", __entry->hrtimer,
		__print_symbolic(__entry->clockid, { 0, "CLOCK_REALTIME" },
			{ 1, "CLOCK_MONOTONIC" }, { 7, "CLOCK_BOOTTIME" }),
		show_hrtimer_mode(__entry->mode))
);

/* A timer has no slack, and is never started while it is pending. */
TRACE_EVENT(hrtimer_start,
	TP_PROTO(struct timer *hrtimer, enum hrtimer_mode mode),
	TP_ARGS(hrtimer, mode),
	TP_STRUCT__entry(
		__field(void *, hrtimer)
		__field(void *, function)
		__field(s64, expires)
		__field(s64, softexpires)
		__field(enum hrtimer_mode, mode)
		__field(bool, was_armed)
	),
	TP_fast_assign(
		__entry->hrtimer = hrtimer;
		__entry->function = hrtimer->expire;
		__entry->expires = (s64)(hrtimer->deadline + timer_offset(hrtimer->kind));
		__entry->softexpires = __entry->expires;
		__entry->mode = mode;
		__entry->was_armed = false;
	),
	TP_printk("hrtimer=%p function=%ps expires=%llu softexpires=%llu mode=%s was_armed=%d",
		__entry->hrtimer, __entry->function, (unsigned long long)__entry->expires,
		(unsigned long long)__entry->softexpires, show_hrtimer_mode(__entry->mode),
		__entry->was_armed)
);

TRACE_EVENT(hrtimer_expire_entry,
	TP_PROTO(struct timer *hrtimer, const u64 *now),
	TP_ARGS(hrtimer, now),
	TP_STRUCT__entry(
		__field(void *, hrtimer)
		__field(s64, now)
		__field(void *, function)
	),
	TP_fast_assign(
		__entry->hrtimer = hrtimer;
		__entry->now = (s64)(*now + timer_offset(hrtimer->kind));
		__entry->function = hrtimer->expire;
	),
	TP_printk("hrtimer=%p function=%ps now=%llu", __entry->hrtimer, __entry->function,
		(unsigned long long)__entry->now)
);

DECLARE_EVENT_CLASS(hrtimer_class,
	TP_PROTO(struct timer *hrtimer),
	TP_ARGS(hrtimer),
	TP_STRUCT__entry(__field(void *, hrtimer)),
	TP_fast_assign(__entry->hrtimer = hrtimer;),
	TP_printk("hrtimer=%p", __entry->hrtimer)
);

DEFINE_EVENT(hrtimer_class, hrtimer_expire_exit, TP_PROTO(struct timer *hrtimer), TP_ARGS(hrtimer));
DEFINE_EVENT(hrtimer_class, hrtimer_cancel, TP_PROTO(struct timer *hrtimer), TP_ARGS(hrtimer));

/* clang-format on */

#endif
