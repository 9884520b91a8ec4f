/*
 * A file's poll operation first passes each queue that announces a change to poll_wait(), and
 * then returns its state as POLL* bits. The queues must live as long as the file.
 */
#ifndef KERNEL_POLL_H
#define KERNEL_POLL_H

#include <uapi/poll.h>

#define POLL_READABLE (POLLIN | POLLRDNORM)
#define POLL_WRITABLE (POLLOUT | POLLWRNORM)

struct poll_table;
struct wait_queue;

/* table is NULL when only the state is wanted. Context: task; may sleep. */
void poll_wait(struct poll_table *table, struct wait_queue *queue);

#endif
