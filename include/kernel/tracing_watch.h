/* Waiting for trace records. */
#ifndef KERNEL_TRACING_WATCH_H
#define KERNEL_TRACING_WATCH_H

#include <kernel/file.h>
#include <kernel/wait.h>

/*
 * A reader that may have to wait. Probes wake nobody, so the timer tick asks each watch that has
 * sleepers whether it is ready. `ready` must take no lock.
 */
struct tracing_watch {
	bool (*ready)(const struct tracing_watch *watch);
	struct wait_queue queue;
	struct list_head link; /* watch_lock */
};

void tracing_watch_start(struct tracing_watch *watch, bool (*ready)(const struct tracing_watch *));
void tracing_watch_stop(struct tracing_watch *watch);

/* Gives 0 when the watch is ready, or -EAGAIN for a file that does not block, or -ERESTARTSYS. */
int tracing_watch_wait(struct tracing_watch *watch, const struct file *file);
unsigned tracing_watch_poll(struct tracing_watch *watch, struct poll_table *table);

#endif
