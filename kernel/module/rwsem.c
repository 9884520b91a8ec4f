/* Reader-writer semaphores, for modules. */
#include <linux/rwsem.h>
#include <uapi/errno.h>

#define WRITER (-1)

void init_rwsem(struct rw_semaphore *sem)
{
	*sem = (struct rw_semaphore){ .changed = WAIT_QUEUE_INIT(sem->changed) };
}

static bool try_read(struct rw_semaphore *sem)
{
	int holders;

	do {
		holders = __atomic_load_n(&sem->holders, __ATOMIC_SEQ_CST);
		if (holders == WRITER || __atomic_load_n(&sem->waiting_writers, __ATOMIC_SEQ_CST))
			return false;
	} while (!__sync_bool_compare_and_swap(&sem->holders, holders, holders + 1));
	return true;
}

static bool try_write(struct rw_semaphore *sem)
{
	return __sync_bool_compare_and_swap(&sem->holders, 0, WRITER);
}

static int wait_to_read(struct rw_semaphore *sem, unsigned int state)
{
	return wait_event_state(&sem->changed, try_read(sem), state, NO_DEADLINE) ? -EINTR : 0;
}

static int wait_to_write(struct rw_semaphore *sem, unsigned int state)
{
	int err;

	__atomic_add_fetch(&sem->waiting_writers, 1, __ATOMIC_SEQ_CST);
	err = wait_event_state(&sem->changed, try_write(sem), state, NO_DEADLINE);
	__atomic_sub_fetch(&sem->waiting_writers, 1, __ATOMIC_SEQ_CST);
	if (err)
		wake_up(&sem->changed); /* the readers that it kept out */
	return err ? -EINTR : 0;
}

__linux_name void down_read(struct rw_semaphore *sem)
{
	wait_to_read(sem, TASK_UNINTERRUPTIBLE);
}

__linux_name int down_read_interruptible(struct rw_semaphore *sem)
{
	return wait_to_read(sem, TASK_INTERRUPTIBLE);
}

__linux_name int down_read_killable(struct rw_semaphore *sem)
{
	return wait_to_read(sem, TASK_KILLABLE);
}

__linux_name int down_read_trylock(struct rw_semaphore *sem)
{
	return try_read(sem);
}

__linux_name void up_read(struct rw_semaphore *sem)
{
	if (!__atomic_sub_fetch(&sem->holders, 1, __ATOMIC_SEQ_CST))
		wake_up(&sem->changed);
}

__linux_name void down_write(struct rw_semaphore *sem)
{
	wait_to_write(sem, TASK_UNINTERRUPTIBLE);
}

__linux_name int down_write_killable(struct rw_semaphore *sem)
{
	return wait_to_write(sem, TASK_KILLABLE);
}

__linux_name int down_write_trylock(struct rw_semaphore *sem)
{
	return try_write(sem);
}

__linux_name void up_write(struct rw_semaphore *sem)
{
	__atomic_store_n(&sem->holders, 0, __ATOMIC_SEQ_CST);
	wake_up(&sem->changed);
}
