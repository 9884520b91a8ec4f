/* select and pselect6, whose sets become an array of struct pollfd and back. */
#include <kernel/fd_table.h>
#include <kernel/poll_table.h>
#include <kernel/slab.h>
#include <kernel/syscall.h>

#define BITS_PER_WORD 64

typedef unsigned long fd_set; /* in fact, an array of them */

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
		result = poll_files(&request);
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
	limit = ns_to_timeval(poll_time_left(deadline));
	return copy_to_user(tvp, &limit, sizeof(limit)) ? poll_without_restart(result) : result;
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
	err = poll_begin_masked(tsp, mask.set, mask.size, &deadline);
	if (err)
		return err;
	return poll_end_masked(select_files(n, sets, deadline), tsp, mask.set, deadline);
}
