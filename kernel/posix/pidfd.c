/* pidfd_open: a descriptor for a process, which is readable once that has ended. */
#include <kernel/file.h>
#include <kernel/poll.h>
#include <kernel/process.h>
#include <kernel/refs.h>
#include <kernel/syscall.h>

#define PIDFD_NONBLOCK O_NONBLOCK

static unsigned pidfd_poll(struct file *file, struct poll_table *table)
{
	struct process *process = file->private;

	poll_wait(table, &process->ended);
	return READ_ONCE(process->zombie) ? POLL_READABLE : 0;
}

static void pidfd_release(struct file *file)
{
	process_put(file->private);
}

static const struct file_ops pidfd_ops = { .release = pidfd_release, .poll = pidfd_poll };

static int open_process(struct process *process, unsigned flags)
{
	struct file *file = file_create_anonymous("anon_inode:[pidfd]", 0600, &pidfd_ops, process,
						  O_RDWR | flags);

	if (!file)
		return -ENOMEM;
	refs_get(&process->references);
	return fd_install(file, true);
}

SYSCALL_DEFINE2(pidfd_open, pid_t, pid, unsigned int, flags)
{
	struct task_struct *task;
	int result;

	if (pid <= 0 || flags & ~PIDFD_NONBLOCK)
		return -EINVAL;
	task = task_find(pid);
	if (!task)
		return -ESRCH;
	result = task->tgid == pid ? open_process(task->process, flags) : -EINVAL;
	task_put(task);
	return result;
}
