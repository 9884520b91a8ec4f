/*
 * poll and ppoll, and the wait on an array of struct pollfd that select uses too.
 *
 * Its first pass joins every file's wait queues, and holds the files so that the queues stay. A
 * wake-up on any of them sets `woken`, which each pass clears before it looks at the files. So a
 * change either shows in a pass or prevents the sleep after it.
 */
#include <kernel/fd_table.h>
#include <kernel/poll_table.h>
#include <kernel/slab.h>
#include <kernel/syscall.h>

#define ALWAYS_REPORTED (POLLERR | POLLHUP | POLLNVAL)

struct poller {
	struct poll_table table;
	struct task_struct *task;
	bool woken;	   /* atomic */
	struct file *file; /* the one being asked */
	struct list_head links;
};

struct poll_link {
	struct list_head link;
	struct file *file;
	struct wait_queue *queue;
	struct wait_entry entry;
};

static void poll_wake(struct wait_entry *entry, unsigned events __maybe_unused)
{
	struct poller *poller = entry->data;

	__atomic_store_n(&poller->woken, true, __ATOMIC_SEQ_CST);
	try_to_wake_up(poller->task, TASK_INTERRUPTIBLE);
}

void poll_wait(struct poll_table *table, struct wait_queue *queue)
{
	int err = table ? table->join(table, queue) : 0;

	if (err)
		table->error = err;
}

static int join_queue(struct poll_table *table, struct wait_queue *queue)
{
	struct poller *poller = container_of(table, struct poller, table);
	struct poll_link *link = kmalloc(sizeof(*link));

	if (!link)
		return -ENOMEM;
	link->file = file_get(poller->file);
	link->queue = queue;
	link->entry = (struct wait_entry){ .wake = poll_wake, .data = poller };
	list_add(&link->link, &poller->links);
	wait_queue_add(queue, &link->entry);
	return 0;
}

static void leave_queues(struct poller *poller)
{
	struct poll_link *link, *next;

	list_for_each_entry_safe(link, next, &poller->links, link) {
		wait_queue_remove(link->queue, &link->entry);
		file_put(link->file);
		kfree(link);
	}
}

static unsigned poll_descriptor(int fd, struct poller *poller)
{
	struct borrowed_file borrowed = fd_borrow(fd);
	struct file *file = borrowed.file;
	unsigned state = POLL_READABLE | POLL_WRITABLE;

	if (poller)
		poller->file = file;
	if (!file || file->f_flags & O_PATH)
		state = POLLNVAL;
	else if (file->ops->poll)
		state = file->ops->poll(file, poller ? &poller->table : NULL);
	fd_return(borrowed);
	return state;
}

/* Returns how many files are ready. */
static int poll_once(const struct poll_request *request, struct poller *poller)
{
	unsigned unasked = request->only_asked ? POLLNVAL : ALWAYS_REPORTED;
	int ready = 0;

	for (unsigned i = 0; i < request->count; i++) {
		struct pollfd *entry = &request->fds[i];
		unsigned state = entry->fd < 0 ? 0 : poll_descriptor(entry->fd, poller);

		entry->revents = (short)(state & (entry->events | unasked));
		if (entry->revents) {
			ready++;
			poller = NULL; /* there will be no sleep */
		}
	}
	return ready;
}

int poll_files(const struct poll_request *request)
{
	struct poller poller = {
		.table.join = join_queue,
		.task = current,
		.links = LIST_HEAD_INIT(poller.links),
	};
	int ready = poll_once(request, &poller);
	int err = poller.table.error;

	while (!ready && !err) {
		set_current_state(TASK_INTERRUPTIBLE);
		if (!READ_ONCE(poller.woken) || signal_pending() || clock_ns() >= request->deadline)
			err = sched_sleep(request->deadline);
		set_current_state(TASK_RUNNING);
		__atomic_store_n(&poller.woken, false, __ATOMIC_SEQ_CST);
		ready = poll_once(request, NULL);
	}
	leave_queues(&poller);
	if (ready || err == -ETIMEDOUT)
		return ready;
	return err == -ERESTARTSYS ? -ERESTARTNOHAND : err;
}

static long poll_user_array(struct pollfd __user *fds, unsigned count, u64 deadline)
{
	struct poll_request request = { .count = count, .deadline = deadline };
	size_t size = count * sizeof(*fds);
	long result;

	if (count > fd_limit())
		return -EINVAL;
	request.fds = kcalloc(count + 1, sizeof(*fds));
	if (!request.fds)
		return -ENOMEM;
	result = copy_from_user(request.fds, fds, size);
	if (!result)
		result = poll_files(&request);
	for (unsigned i = 0; i < count && result >= 0; i++) {
		if (put_user(request.fds[i].revents, &fds[i].revents))
			result = -EFAULT;
	}
	kfree(request.fds);
	return result;
}

u64 poll_deadline_after(int milliseconds)
{
	return milliseconds < 0 ? NO_DEADLINE : clock_ns() + milliseconds * NSEC_PER_MSEC;
}

/* poll cannot hand its remaining time back, so a restart goes on from the deadline. */
static long resume_poll(const struct restart *restart)
{
	struct restart saved = *restart;
	long result = poll_user_array((struct pollfd __user *)saved.arguments[0],
				      saved.arguments[1], saved.deadline);

	if (result != -ERESTARTNOHAND)
		return result;
	current->restart_block = saved;
	return -ERESTART_RESTARTBLOCK;
}

SYSCALL_DEFINE3(poll, struct pollfd __user *, ufds, unsigned int, nfds, int, timeout_msecs)
{
	return resume_poll(&(struct restart){
		.resume = resume_poll,
		.deadline = poll_deadline_after(timeout_msecs),
		.arguments = { (unsigned long)ufds, nfds },
	});
}

u64 poll_time_left(u64 deadline)
{
	u64 now = clock_ns();

	return deadline > now ? deadline - now : 0;
}

int poll_read_deadline(const struct timespec __user *limit, u64 *deadline)
{
	int err;

	*deadline = NO_DEADLINE;
	if (!limit)
		return 0;
	err = timespec_from_user(limit, deadline);
	*deadline += clock_ns();
	return err;
}

int poll_block_signals(const sigset_t __user *mask, size_t mask_size)
{
	sigset_t blocked;

	if (!mask)
		return 0;
	if (mask_size != sizeof(blocked))
		return -EINVAL;
	if (get_user(blocked, mask))
		return -EFAULT;
	signal_block_temporarily(blocked);
	return 0;
}

int poll_begin_masked(const struct timespec __user *limit, const sigset_t __user *mask,
		      size_t mask_size, u64 *deadline)
{
	int err = poll_read_deadline(limit, deadline);

	return err ? err : poll_block_signals(mask, mask_size);
}

long poll_without_restart(long result)
{
	return result == -ERESTARTNOHAND ? -EINTR : result;
}

long poll_end_masked(long result, struct timespec __user *limit, bool masked, u64 deadline)
{
	if (masked && result != -ERESTARTNOHAND)
		signal_restore_blocked();
	if (limit && timespec_to_user(limit, poll_time_left(deadline)))
		return poll_without_restart(result);
	return result;
}

SYSCALL_DEFINE5(ppoll, struct pollfd __user *, ufds, unsigned int, nfds, struct timespec __user *,
		tsp, const sigset_t __user *, sigmask, size_t, sigsetsize)
{
	u64 deadline;
	int err = poll_begin_masked(tsp, sigmask, sigsetsize, &deadline);

	if (err)
		return err;
	return poll_end_masked(poll_user_array(ufds, nfds, deadline), tsp, sigmask, deadline);
}
