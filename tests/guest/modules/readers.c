/* Takes a reader-writer semaphore in each way. It loads only if all went as it should. */
#include <linux/module.h>

static DECLARE_RWSEM(sem);
static bool written;

static int write_once(void *unused __maybe_unused)
{
	down_write(&sem);
	written = true;
	up_write(&sem);
	return 0;
}

static bool writer_excludes_all(void)
{
	bool excluded =
		!down_write_killable(&sem) && !down_read_trylock(&sem) && !down_write_trylock(&sem);

	up_write(&sem);
	return excluded;
}

static bool readers_share(void)
{
	bool shared = !down_read_interruptible(&sem) && !down_read_killable(&sem) &&
		      !down_write_trylock(&sem);

	up_read(&sem);
	up_read(&sem);
	return shared;
}

static bool waiting_writer_goes_first(void)
{
	struct task_struct *writer;
	bool waited, went_first;

	down_read(&sem);
	writer = kthread_run(write_once, NULL, "writer");
	if (IS_ERR(writer))
		return false;
	while (down_read_trylock(&sem)) {
		up_read(&sem);
		msleep(1);
	}
	waited = !written;
	up_read(&sem);
	down_read(&sem);
	went_first = written;
	up_read(&sem);
	return !kthread_stop(writer) && waited && went_first;
}

static int __init start(void)
{
	return writer_excludes_all() && readers_share() && waiting_writer_goes_first() ? 0 : -EIO;
}

module_init(start);
MODULE_LICENSE("GPL");
