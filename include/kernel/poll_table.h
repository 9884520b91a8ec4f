/* What poll, select and epoll share. */
#ifndef KERNEL_POLL_TABLE_H
#define KERNEL_POLL_TABLE_H

#include <kernel/poll.h>
#include <kernel/signal.h>
#include <kernel/time.h>

/* Embedded in whatever wants to hear of a file's changes. */
struct poll_table {
	int (*join)(struct poll_table *table, struct wait_queue *queue);
	int error; /* of the last join that failed */
};

struct poll_request {
	struct pollfd *fds;
	unsigned count;
	u64 deadline;
	bool only_asked; /* POLLERR and POLLHUP count only if `events` has them */
};

/* Returns how many files are ready, which is 0 at the deadline, or an error. */
int poll_files(const struct poll_request *request);

/* A negative time means no limit. */
u64 poll_deadline_after(int milliseconds);
u64 poll_time_left(u64 deadline);

/* These two begin a wait. A NULL argument means no limit, or no change of the signal mask. */
int poll_read_deadline(const struct timespec __user *limit, u64 *deadline);
int poll_block_signals(const sigset_t __user *mask, size_t mask_size);

/* Both of those; and the end of such a wait, which hands the remaining time back in `limit`. */
int poll_begin_masked(const struct timespec __user *limit, const sigset_t __user *mask,
		      size_t mask_size, u64 *deadline);
long poll_end_masked(long result, struct timespec __user *limit, bool masked, u64 deadline);

/* Without the remaining time, a restart would wait for all of it again. */
long poll_without_restart(long result);

#endif
