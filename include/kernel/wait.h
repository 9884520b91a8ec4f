/*
 * Wait queues: the one way to wait for something.
 *
 * A waker makes the condition true, then calls wake_up(), which runs the callback of every entry.
 * A sleeper joins the queue, marks itself asleep, and only then tests the condition, so no wake-up
 * is lost. The condition is evaluated in that half-asleep state and must not itself sleep.
 */
#ifndef KERNEL_WAIT_H
#define KERNEL_WAIT_H

#include <kernel/list.h>
#include <kernel/sched.h>
#include <kernel/spinlock.h>

struct wait_queue {
	struct spinlock lock;
	struct list_head entries; /* lock */
};

struct wait_entry {
	struct list_head link;
	/* Runs under the queue's lock with interrupts off. `events` is 0 if the waker gave none. */
	void (*wake)(struct wait_entry *entry, unsigned int events);
	void *data; /* the callback's */
};

#define WAIT_QUEUE_INIT(name)                                   \
	{                                                       \
		.entries = { &(name).entries, &(name).entries } \
	}
#define DEFINE_WAIT_QUEUE(name) struct wait_queue name = WAIT_QUEUE_INIT(name)

/* Context of all these: task or interrupt, never a probe or an NMI. */
void wait_queue_init(struct wait_queue *queue);
void wait_queue_add(struct wait_queue *queue, struct wait_entry *entry);
/* When this returns, the entry's callback is not running. */
void wait_queue_remove(struct wait_queue *queue, struct wait_entry *entry);
void wake_up_events(struct wait_queue *queue, unsigned int events);

static inline void wake_up(struct wait_queue *queue)
{
	wake_up_events(queue, 0);
}

/* A wake-up that probe context may ask for, and the next tick of any CPU carries out. */
struct deferred_wake {
	struct wait_queue *queue;   /* immutable */
	bool pending;		    /* atomic */
	struct deferred_wake *next; /* whoever set `pending` */
};

/* Context: any, with preemption off. */
void wake_up_later(struct deferred_wake *wake);

/* Carries out those asked for so far, after which they may be freed. Context: task or interrupt. */
void wake_up_deferred(void);

/* Prepares an entry that wakes the current task. */
void wait_entry_init(struct wait_entry *entry);

/* Gives 0 once `condition` holds, or else the error of sched_sleep(). */
#define wait_event_state(queue, condition, state, deadline)                \
	({                                                                 \
		int wait_error_ = 0;                                       \
		if (!(condition)) {                                        \
			struct wait_queue *wait_queue_ = (queue);          \
			u64 wait_deadline_ = (deadline);                   \
			struct wait_entry wait_entry_;                     \
			wait_entry_init(&wait_entry_);                     \
			wait_queue_add(wait_queue_, &wait_entry_);         \
			for (;;) {                                         \
				set_current_state(state);                  \
				if (condition) {                           \
					wait_error_ = 0;                   \
					break;                             \
				}                                          \
				if (wait_error_)                           \
					break;                             \
				wait_error_ = sched_sleep(wait_deadline_); \
			}                                                  \
			set_current_state(TASK_RUNNING);                   \
			wait_queue_remove(wait_queue_, &wait_entry_);      \
		}                                                          \
		wait_error_;                                               \
	})

#define wait_event(queue, condition) \
	((void)wait_event_state(queue, condition, TASK_UNINTERRUPTIBLE, NO_DEADLINE))

/* 0, or -ERESTARTSYS on any signal. */
#define wait_event_interruptible(queue, condition) \
	wait_event_state(queue, condition, TASK_INTERRUPTIBLE, NO_DEADLINE)

/* 0, -ERESTARTSYS, or -ETIMEDOUT once clock_ns() reaches `deadline`. */
#define wait_event_interruptible_until(queue, condition, deadline) \
	wait_event_state(queue, condition, TASK_INTERRUPTIBLE, deadline)

#endif
