/* Clocks and timers. Times are nanoseconds, and deadlines are values of clock_ns(). */
#ifndef KERNEL_TIME_H
#define KERNEL_TIME_H

#include <arch/clock.h>
#include <kernel/compiler.h>
#include <kernel/list.h>
#include <kernel/table.h>
#include <uapi/time.h>

#define NSEC_PER_USEC 1000UL
#define NSEC_PER_MSEC 1000000UL
#define NSEC_PER_SEC 1000000000UL

#define HZ 250
#define TICK_NS (NSEC_PER_SEC / HZ)
#define USER_HZ 100 /* the unit of clock_t */

/* Since 1970. */
u64 realtime_ns(void);

static inline struct timespec ns_to_timespec(u64 ns)
{
	return (struct timespec){ (long)(ns / NSEC_PER_SEC), (long)(ns % NSEC_PER_SEC) };
}

static inline struct timeval ns_to_timeval(u64 ns)
{
	return (struct timeval){ (long)(ns / NSEC_PER_SEC),
				 (long)(ns % NSEC_PER_SEC / NSEC_PER_USEC) };
}

static inline long ns_to_clock_ticks(u64 ns)
{
	return (long)(ns / (NSEC_PER_SEC / USER_HZ));
}

/* 0 or -EINVAL. Very long times are cut to centuries, so adding clock_ns() cannot overflow. */
int timeval_to_ns(const struct timeval *time, u64 *ns);

/* 0, -EFAULT or -EINVAL. */
int timespec_from_user(const struct timespec __user *source, u64 *ns);
int timespec_to_user(struct timespec __user *destination, u64 ns);

enum hrtimer_mode {
	HRTIMER_MODE_ABS,
	HRTIMER_MODE_REL,
	HRTIMER_MODE_ABS_PINNED
};

/* How a time was asked for. It is kept as one of clock_ns(), unless it follows realtime_ns(). */
struct timer_kind {
	clockid_t clock;
	enum hrtimer_mode mode;
};

#define TIMER_KIND(clock, absolute) \
	((struct timer_kind){ clock, (absolute) ? HRTIMER_MODE_ABS : HRTIMER_MODE_REL })
#define follows_realtime(kind) ((kind).clock == CLOCK_REALTIME && (kind).mode == HRTIMER_MODE_ABS)

extern struct wait_queue realtime_set; /* woken by clock_settime */

/* How far such a time is ahead of clock_ns(), and the deadline that it stands for at present. */
u64 timer_offset(struct timer_kind kind);
u64 timer_deadline(struct timer_kind kind, u64 time);

struct timer_queue;

/* Its owner must not start or cancel a timer from two places at once. */
struct timer {
	void (*expire)(struct timer *timer); /* runs in interrupt context, with no lock held */
	struct timer_queue *queue;	     /* where it was last started */
	unsigned int running;		     /* atomic: calls of `expire` under way */
	struct list_head link;		     /* the queue's lock */
	u64 deadline;			     /* the queue's lock */
	struct timer_kind kind;		     /* the owner's; its events show it */
};

void timer_init(struct timer *timer, void (*expire)(struct timer *timer));
void timer_init_as(struct timer *timer, void (*expire)(struct timer *), struct timer_kind kind);
/* The timer must not be pending. Context: task or interrupt. */
void timer_start(struct timer *timer, u64 deadline);
/* The function may still be running on another CPU when this returns. */
void timer_stop(struct timer *timer);
/* Also waits for the function, which may restart it. The caller must hold no lock that it takes. */
void timer_cancel(struct timer *timer);

/*
 * For memory that is about to be freed: stops the timers that lie in it or whose functions do, and
 * waits for those functions. Gives how many were pending. Context: task or interrupt.
 */
unsigned int timers_cancel_in(const void *start, size_t size);

struct pt_regs;

/* Context: a timer's function. */
const struct pt_regs *timer_interrupted_regs(void);

/* TABLE_ENTRY(tick_hook) adds to every CPU's tick. Context: interrupt. */
struct tick_hook {
	void (*function)(void);
};

/* For the architecture's start-up and interrupt code. */
void time_init(u64 seconds_since_1970);
void timers_start_cpu(void);
void timers_interrupt(const struct pt_regs *regs);

#endif
