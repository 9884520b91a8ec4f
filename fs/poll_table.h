/* What poll, select and epoll share. */
#ifndef FS_POLL_TABLE_H
#define FS_POLL_TABLE_H

#include <kernel/poll.h>
#include <kernel/signal.h>
#include <kernel/time.h>

/* Embedded in whatever wants to hear of a file's changes. */
struct poll_table {
	int (*join)(struct poll_table *table, struct wait_queue *queue);
	int error; /* of the last join that failed */
};

/* These two begin a wait. A NULL argument means no limit, or no change of the signal mask. */
int poll_read_deadline(const struct timespec __user *limit, u64 *deadline);
int poll_block_signals(const sigset_t __user *mask, size_t mask_size);

#endif
