/* The pending watches of an epoll set, and waiting for them. The invariants are in epoll.h. */
#include "epoll.h"

#include <kernel/poll_table.h>
#include <kernel/syscall.h>
#include <kernel/task.h>

#define EVENTS_MAX (INT_MAX / (int)sizeof(struct epoll_event))

/* Returns whether the watch wants any of @events. */
static bool make_pending(struct epoll_watch *watch, unsigned events)
{
	struct epoll *epoll = watch->epoll;
	unsigned long flags = spin_lock_irqsave(&epoll->pending_lock);
	bool wanted = watch->events & (events ?: ~0U);
	bool added = wanted && list_empty(&watch->pending_link);

	if (added) {
		list_add_tail(&watch->pending_link, &epoll->pending);
		WRITE_ONCE(epoll->pending_count, epoll->pending_count + 1);
	}
	spin_unlock_irqrestore(&epoll->pending_lock, flags);
	if (added)
		wake_up(&epoll->collectors);
	return wanted;
}

void epoll_mark(struct epoll_watch *watch, unsigned events)
{
	if (make_pending(watch, events))
		wake_up_events(&watch->epoll->changed, POLL_READABLE);
}

void epoll_unmark(struct epoll_watch *watch)
{
	struct epoll *epoll = watch->epoll;

	spin_lock_irq(&epoll->pending_lock);
	if (!list_empty(&watch->pending_link)) {
		list_del(&watch->pending_link);
		WRITE_ONCE(epoll->pending_count, epoll->pending_count - 1);
	}
	spin_unlock_irq(&epoll->pending_lock);
}

void epoll_set_events(struct epoll_watch *watch, u32 events)
{
	spin_lock_irq(&watch->epoll->pending_lock);
	WRITE_ONCE(watch->events, events);
	spin_unlock_irq(&watch->epoll->pending_lock);
}

/* Context: the set's lock, without which no watch stops being pending. There must be one. */
static struct epoll_watch *oldest_pending(struct epoll *epoll)
{
	struct epoll_watch *watch;

	spin_lock_irq(&epoll->pending_lock);
	watch = list_first_entry(&epoll->pending, struct epoll_watch, pending_link);
	spin_unlock_irq(&epoll->pending_lock);
	return watch;
}

static unsigned ready_events(const struct epoll_watch *watch)
{
	return watch->file->ops->poll(watch->file, NULL) & watch->events;
}

unsigned epoll_poll(struct file *file, struct poll_table *table)
{
	struct epoll *epoll = file->private;
	bool ready = false;

	poll_wait(table, &epoll->changed);
	mutex_lock(&epoll->lock);
	for (unsigned left = READ_ONCE(epoll->pending_count); left && !ready; left--) {
		struct epoll_watch *watch = oldest_pending(epoll);

		/* One that is ready keeps its place in the list. */
		ready = ready_events(watch);
		if (ready)
			break;
		epoll_unmark(watch);
		ready = ready_events(watch);
		if (ready)
			make_pending(watch, 0);
	}
	mutex_unlock(&epoll->lock);
	return ready ? POLL_READABLE : 0;
}

/* Watches that are marked meanwhile go to the back: none is reported twice, and none starves. */
static int collect(struct epoll *epoll, struct epoll_event __user *events, int room)
{
	int count = 0, err = 0;

	mutex_lock(&epoll->lock);
	for (unsigned left = READ_ONCE(epoll->pending_count); left && count < room; left--) {
		struct epoll_watch *watch = oldest_pending(epoll);
		struct epoll_event event = { .data = watch->data };

		epoll_unmark(watch);
		event.events = ready_events(watch);
		if (!event.events)
			continue;
		err = copy_to_user(&events[count], &event, sizeof(event));
		if (err) {
			make_pending(watch, 0);
			break;
		}
		count++;
		if (watch->events & EPOLLONESHOT)
			epoll_set_events(watch, 0);
		else if (!(watch->events & EPOLLET))
			make_pending(watch, 0);
	}
	mutex_unlock(&epoll->lock);
	return count ? count : err;
}

/*
 * As on Linux, a signal always ends the wait: it is never restarted. That holds even if the task
 * then gets a CPU only after its deadline, since bpftrace knows of Ctrl-C only by the error.
 */
static int wait_and_collect(struct epoll *epoll, struct epoll_event __user *events, int room,
			    u64 deadline)
{
	int count;

	while (!(count = collect(epoll, events, room))) {
		if (clock_ns() >= deadline)
			return 0;
		wait_event_interruptible_until(&epoll->collectors, READ_ONCE(epoll->pending_count),
					       deadline);
		if (signal_pending())
			return collect(epoll, events, room) ?: -EINTR;
	}
	return count;
}

static int wait_on(int fd, struct epoll_event __user *events, int room, u64 deadline)
{
	struct file *file;
	int result;

	if (room <= 0 || room > EVENTS_MAX)
		return -EINVAL;
	file = fd_get(fd);
	if (!file)
		return -EBADF;
	result =
		epoll_of(file) ? wait_and_collect(epoll_of(file), events, room, deadline) : -EINVAL;
	file_put(file);
	return result;
}

static int wait_masked(int fd, struct epoll_event __user *events, int room, u64 deadline,
		       const sigset_t __user *mask, size_t mask_size)
{
	int result = poll_block_signals(mask, mask_size);

	if (result)
		return result;
	result = wait_on(fd, events, room, deadline);
	if (mask && result != -EINTR)
		signal_restore_blocked();
	return result;
}

SYSCALL_DEFINE4(epoll_wait, int, epfd, struct epoll_event __user *, events, int, maxevents, int,
		timeout)
{
	return wait_on(epfd, events, maxevents, poll_deadline_after(timeout));
}

SYSCALL_DEFINE6(epoll_pwait, int, epfd, struct epoll_event __user *, events, int, maxevents, int,
		timeout, const sigset_t __user *, sigmask, size_t, sigsetsize)
{
	return wait_masked(epfd, events, maxevents, poll_deadline_after(timeout), sigmask,
			   sigsetsize);
}

SYSCALL_DEFINE6(epoll_pwait2, int, epfd, struct epoll_event __user *, events, int, maxevents,
		const struct timespec __user *, timeout, const sigset_t __user *, sigmask, size_t,
		sigsetsize)
{
	u64 deadline;
	int err = poll_read_deadline(timeout, &deadline);

	return err ? err : wait_masked(epfd, events, maxevents, deadline, sigmask, sigsetsize);
}
