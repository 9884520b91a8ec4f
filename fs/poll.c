/*
 * poll and select. Both become an array of struct pollfd for wait_for_files().
 *
 * Its first pass joins every file's wait queues, and holds the files so that the queues stay. A
 * wake-up on any of them sets `woken`, which each pass clears before it looks at the files. So a
 * change either shows in a pass or prevents the sleep after it.
 */
#include "fd_table.h"
#include "poll_table.h"

#include <kernel/slab.h>
#include <kernel/syscall.h>

#define BITS_PER_WORD 64
#define ALWAYS_REPORTED (POLLERR | POLLHUP | POLLNVAL)

typedef unsigned long fd_set; /* in fact, an array of them */

struct poller {
	struct poll_table table;
	struct task *task;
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

struct poll_request {
	struct pollfd *fds;
	unsigned count;
	u64 deadline;
	bool only_asked; /* POLLERR and POLLHUP count only if `events` has them */
};

static void poll_wake(struct wait_entry *entry, unsigned events __maybe_unused)
{
	struct poller *poller = entry->data;

	__atomic_store_n(&poller->woken, true, __ATOMIC_SEQ_CST);
	sched_wake_state(poller->task, TASK_INTERRUPTIBLE);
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

	list_for_each_safe(link, next, &poller->links, link) {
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
	if (!file || file->flags & O_PATH)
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

static int wait_for_files(const struct poll_request *request)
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
		result = wait_for_files(&request);
	for (unsigned i = 0; i < count && result >= 0; i++) {
		if (put_user(request.fds[i].revents, &fds[i].revents))
			result = -EFAULT;
	}
	kfree(request.fds);
	return result;
}

/* poll cannot hand its remaining time back, so a restart goes on from the deadline. */
static long resume_poll(const struct restart *restart)
{
	struct restart saved = *restart;
	long result = poll_user_array((struct pollfd __user *)saved.arguments[0],
				      saved.arguments[1], saved.deadline);

	if (result != -ERESTARTNOHAND)
		return result;
	current->restart = saved;
	return -ERESTART_RESTARTBLOCK;
}

SYSCALL_DEFINE3(poll, struct pollfd __user *, ufds, unsigned int, nfds, int, timeout_msecs)
{
	return resume_poll(&(struct restart){
		.resume = resume_poll,
		.deadline = timeout_msecs < 0 ? NO_DEADLINE
					      : clock_ns() + timeout_msecs * NSEC_PER_MSEC,
		.arguments = { (unsigned long)ufds, nfds },
	});
}

static u64 time_left(u64 deadline)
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

static int begin_masked_wait(const struct timespec __user *limit, const sigset_t __user *mask,
			     size_t mask_size, u64 *deadline)
{
	int err = poll_read_deadline(limit, deadline);

	return err ? err : poll_block_signals(mask, mask_size);
}

/* Without the remaining time, a restart would wait for all of it again. */
static long without_restart(long result)
{
	return result == -ERESTARTNOHAND ? -EINTR : result;
}

static long end_masked_wait(long result, struct timespec __user *limit, bool masked, u64 deadline)
{
	if (masked && result != -ERESTARTNOHAND)
		signal_restore_blocked();
	if (limit && timespec_to_user(limit, time_left(deadline)))
		return without_restart(result);
	return result;
}

SYSCALL_DEFINE5(ppoll, struct pollfd __user *, ufds, unsigned int, nfds, struct timespec __user *,
		tsp, const sigset_t __user *, sigmask, size_t, sigsetsize)
{
	u64 deadline;
	int err = begin_masked_wait(tsp, sigmask, sigsetsize, &deadline);

	if (err)
		return err;
	return end_masked_wait(poll_user_array(ufds, nfds, deadline), tsp, sigmask, deadline);
}

/*
 * What makes a file ready in each of select's three sets. The first bit of each is in no other,
 * so it also tells which sets a descriptor came from.
 */
#define SET_COUNT 3
static const struct {
	short own, shared;
} set_events[SET_COUNT] = {
	{ POLLIN, POLLHUP | POLLERR },
	{ POLLOUT, POLLERR },
	{ POLLPRI, 0 },
};

/* bits holds the three sets, one after another, of so many words each. */
static void sets_to_request(const fd_set *bits, size_t words, int limit,
			    struct poll_request *request)
{
	for (int fd = 0; fd < limit; fd++) {
		int events = 0;

		for (size_t set = 0; set < SET_COUNT; set++) {
			if (bits[set * words + fd / BITS_PER_WORD] & BIT(fd % BITS_PER_WORD))
				events |= set_events[set].own | set_events[set].shared;
		}
		if (events)
			request->fds[request->count++] = (struct pollfd){ fd, (short)events, 0 };
	}
}

/* Returns how many bits are set. */
static int request_to_sets(const struct poll_request *request, fd_set *bits, size_t words)
{
	int count = 0;

	for (size_t i = 0; i < SET_COUNT * words; i++)
		bits[i] = 0;
	for (unsigned i = 0; i < request->count; i++) {
		const struct pollfd *entry = &request->fds[i];

		if (entry->revents & POLLNVAL)
			return -EBADF;
		for (size_t set = 0; set < SET_COUNT; set++) {
			if (!(entry->events & set_events[set].own) ||
			    !(entry->revents & (set_events[set].own | set_events[set].shared)))
				continue;
			bits[set * words + entry->fd / BITS_PER_WORD] |=
				BIT(entry->fd % BITS_PER_WORD);
			count++;
		}
	}
	return count;
}

static long select_files(int limit, fd_set __user *const sets[SET_COUNT], u64 deadline)
{
	struct poll_request request = { .deadline = deadline, .only_asked = true };
	size_t words;
	fd_set *bits;
	long result;

	if (limit < 0)
		return -EINVAL;
	limit = min(limit, (int)max(fd_limit(), READ_ONCE(current->files->capacity)));
	words = DIV_ROUND_UP(limit, BITS_PER_WORD);
	bits = kcalloc(SET_COUNT * words + 1, sizeof(*bits));
	request.fds = kcalloc(limit + 1, sizeof(*request.fds));
	result = bits && request.fds ? 0 : -ENOMEM;
	for (size_t set = 0; set < SET_COUNT && !result; set++) {
		if (sets[set])
			result = copy_from_user(bits + set * words, sets[set],
						words * sizeof(*bits));
	}
	if (!result) {
		sets_to_request(bits, words, limit, &request);
		result = wait_for_files(&request);
	}
	if (result >= 0)
		result = request_to_sets(&request, bits, words);
	for (size_t set = 0; set < SET_COUNT && result >= 0; set++) {
		if (sets[set] && copy_to_user(sets[set], bits + set * words, words * sizeof(*bits)))
			result = -EFAULT;
	}
	kfree(request.fds);
	kfree(bits);
	return result;
}

SYSCALL_DEFINE5(select, int, n, fd_set __user *, inp, fd_set __user *, outp, fd_set __user *, exp,
		struct timeval __user *, tvp)
{
	fd_set __user *const sets[SET_COUNT] = { inp, outp, exp };
	struct timeval limit;
	u64 deadline;
	long result;

	if (!tvp)
		return select_files(n, sets, NO_DEADLINE);
	if (copy_from_user(&limit, tvp, sizeof(limit)))
		return -EFAULT;
	if (timeval_to_ns(&limit, &deadline))
		return -EINVAL;
	deadline += clock_ns();
	result = select_files(n, sets, deadline);
	limit = ns_to_timeval(time_left(deadline));
	return copy_to_user(tvp, &limit, sizeof(limit)) ? without_restart(result) : result;
}

SYSCALL_DEFINE6(pselect6, int, n, fd_set __user *, inp, fd_set __user *, outp, fd_set __user *, exp,
		struct timespec __user *, tsp, void __user *, sig)
{
	fd_set __user *const sets[SET_COUNT] = { inp, outp, exp };
	struct {
		const sigset_t __user *set;
		size_t size;
	} mask = { 0 };
	u64 deadline;
	int err;

	if (sig && copy_from_user(&mask, sig, sizeof(mask)))
		return -EFAULT;
	err = begin_masked_wait(tsp, mask.set, mask.size, &deadline);
	if (err)
		return err;
	return end_masked_wait(select_files(n, sets, deadline), tsp, mask.set, deadline);
}
