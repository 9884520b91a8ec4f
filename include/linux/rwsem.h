/* A sleeping lock for many readers or one writer. A writer that waits keeps new readers out. */
#ifndef LINUX_RWSEM_H
#define LINUX_RWSEM_H

#include <kernel/wait.h>

struct rw_semaphore {
	int holders;		      /* atomic: how many readers, or -1 for a writer */
	unsigned int waiting_writers; /* atomic */
	struct wait_queue changed;
};

#define DECLARE_RWSEM(name) struct rw_semaphore name = { .changed = WAIT_QUEUE_INIT(name.changed) }

void init_rwsem(struct rw_semaphore *sem);

/* Context of all: task. A trylock gives 1 with the lock; the others give 0, or -EINTR without. */
void down_read(struct rw_semaphore *sem);
int down_read_interruptible(struct rw_semaphore *sem);
int down_read_killable(struct rw_semaphore *sem);
int down_read_trylock(struct rw_semaphore *sem);
void up_read(struct rw_semaphore *sem);

void down_write(struct rw_semaphore *sem);
int down_write_killable(struct rw_semaphore *sem);
int down_write_trylock(struct rw_semaphore *sem);
void up_write(struct rw_semaphore *sem);

#endif
