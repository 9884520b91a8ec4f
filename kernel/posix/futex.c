/*
 * Futexes. A waiter reads the user's word and queues itself under its bucket's lock, so a waker who
 * changed the word first either stops the wait or finds the waiter. The locks are mutexes, since
 * reading the word may fault.
 */
#include <kernel/futex.h>
#include <kernel/hash.h>
#include <kernel/init.h>
#include <kernel/mm.h>
#include <kernel/mutex.h>
#include <kernel/process.h>
#include <kernel/syscall.h>
#include <kernel/task_hooks.h>
#include <kernel/uaccess.h>

#define FUTEX_WAIT 0
#define FUTEX_WAKE 1
#define FUTEX_REQUEUE 3
#define FUTEX_CMP_REQUEUE 4
#define FUTEX_WAIT_BITSET 9
#define FUTEX_WAKE_BITSET 10
#define FUTEX_PRIVATE_FLAG 0x80
#define FUTEX_CLOCK_REALTIME 0x100
#define FUTEX_BITSET_ANY 0xffffffffU

#define BUCKET_BITS 6

struct bucket {
	struct mutex lock;
	struct list_head waiters; /* lock */
};

/* All under the lock of `bucket`, which a requeue changes. */
struct waiter {
	struct list_head link;
	struct bucket *bucket;
	struct futex_key key;
	u32 bitset;
	struct task_struct *task;
	bool woken;
};

struct futex {
	u32 __user *word;
	struct futex_key key;
	struct bucket *bucket;
};

static struct bucket buckets[1 << BUCKET_BITS];

static int futex_init(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(buckets); i++)
		INIT_LIST_HEAD(&buckets[i].waiters);
	return 0;
}
initcall(futex_init);

static int find_futex(u32 __user *word, bool private, struct futex *futex)
{
	unsigned long hash;
	int err;

	if (!IS_ALIGNED((unsigned long)word, sizeof(*word)))
		return -EINVAL;
	err = mm_futex_key(word, private, &futex->key);
	if (err)
		return err;
	hash = ((unsigned long)futex->key.space ^ futex->key.offset) * GOLDEN_RATIO;
	futex->bucket = &buckets[hash >> (64 - BUCKET_BITS)];
	futex->word = word;
	return 0;
}

static bool waits_on(const struct waiter *waiter, const struct futex *futex)
{
	return waiter->key.space == futex->key.space && waiter->key.offset == futex->key.offset;
}

static int check_word(const struct futex *futex, u32 expected)
{
	u32 value;

	if (get_user(value, futex->word))
		return -EFAULT;
	return value == expected ? 0 : -EAGAIN;
}

/* Takes the waiter off its list, and says whether a waker had done so first. */
static bool stop_waiting(struct waiter *waiter)
{
	for (;;) {
		struct bucket *bucket = READ_ONCE(waiter->bucket);

		mutex_lock(&bucket->lock);
		if (bucket == waiter->bucket) {
			list_del(&waiter->link);
			mutex_unlock(&bucket->lock);
			return waiter->woken;
		}
		mutex_unlock(&bucket->lock);
	}
}

static long resume_wait(const struct restart *restart);

static long futex_wait(u32 __user *word, bool private, u32 expected, u32 bitset, u64 deadline,
		       struct timer_kind kind)
{
	struct waiter waiter = { .bitset = bitset, .task = current };
	struct futex futex;
	int err = bitset ? find_futex(word, private, &futex) : -EINVAL;

	if (err)
		return err;
	waiter.key = futex.key;
	waiter.bucket = futex.bucket;
	mutex_lock(&futex.bucket->lock);
	err = check_word(&futex, expected);
	if (!err)
		list_add_tail(&waiter.link, &futex.bucket->waiters);
	mutex_unlock(&futex.bucket->lock);
	if (err)
		return err;

	do
		set_current_state(TASK_INTERRUPTIBLE);
	while (!READ_ONCE(waiter.woken) && !(err = sched_sleep_as(deadline, kind)));
	set_current_state(TASK_RUNNING);

	if (stop_waiting(&waiter))
		return 0;
	if (err != -ERESTARTSYS || deadline == NO_DEADLINE)
		return err;
	current->restart_block = (struct restart){
		resume_wait, deadline, { (unsigned long)word, private, expected, bitset }, kind
	};
	return -ERESTART_RESTARTBLOCK;
}

static long resume_wait(const struct restart *restart)
{
	const unsigned long *saved = restart->arguments;

	return futex_wait((u32 __user *)saved[0], saved[1], saved[2], saved[3], restart->deadline,
			  restart->kind);
}

/* Context: the bucket's lock, which the waiter needs before it can go away. */
static void wake_waiter(struct waiter *waiter)
{
	list_del(&waiter->link);
	WRITE_ONCE(waiter->woken, true);
	sched_wake(waiter->task);
}

/* Wakes at least one, whatever `count` says, as Linux does. */
static int futex_wake(u32 __user *word, bool private, int count, u32 bitset)
{
	struct waiter *waiter, *next;
	struct futex futex;
	int woken = 0, err = bitset ? find_futex(word, private, &futex) : -EINVAL;

	if (err)
		return err;
	mutex_lock(&futex.bucket->lock);
	list_for_each_entry_safe(waiter, next, &futex.bucket->waiters, link) {
		if (!waits_on(waiter, &futex) || !(waiter->bitset & bitset))
			continue;
		wake_waiter(waiter);
		if (++woken >= count)
			break;
	}
	mutex_unlock(&futex.bucket->lock);
	return woken;
}

/* Context: both buckets' locks. Gives how many it woke or moved. */
static int move_waiters(const struct futex *from, const struct futex *to, int wake, int move)
{
	struct waiter *waiter, *next;
	int done = 0;

	list_for_each_entry_safe(waiter, next, &from->bucket->waiters, link) {
		if (done - wake >= move)
			break;
		if (!waits_on(waiter, from))
			continue;
		if (done++ < wake) {
			wake_waiter(waiter);
			continue;
		}
		waiter->key = to->key;
		if (to->bucket != from->bucket) {
			list_move_tail(&waiter->link, &to->bucket->waiters);
			WRITE_ONCE(waiter->bucket, to->bucket);
		}
	}
	return done;
}

static int futex_requeue(u32 __user *source, u32 __user *target, bool private, int wake, int move,
			 const u32 *expected)
{
	struct bucket *first, *second;
	struct futex from, to;
	int result = wake < 0 || move < 0 ? -EINVAL : find_futex(source, private, &from);

	if (!result)
		result = find_futex(target, private, &to);
	if (result)
		return result;

	first = min(from.bucket, to.bucket);
	second = max(from.bucket, to.bucket);
	mutex_lock(&first->lock);
	if (second != first)
		mutex_lock(&second->lock);
	result = expected ? check_word(&from, *expected) : 0;
	if (!result)
		result = move_waiters(&from, &to, wake, move);
	if (second != first)
		mutex_unlock(&second->lock);
	mutex_unlock(&first->lock);
	return result;
}

/* FUTEX_WAIT's timeout is relative, and FUTEX_WAIT_BITSET's absolute. */
static long wait_with_timeout(u32 __user *word, int op, u32 expected, u32 bitset,
			      const struct timespec __user *timeout)
{
	struct timer_kind kind = TIMER_KIND(CLOCK_MONOTONIC, true);
	u64 deadline = NO_DEADLINE;

	if (timeout) {
		int err = timespec_from_user(timeout, &deadline);

		if (err)
			return err;
		if ((op & ~(FUTEX_PRIVATE_FLAG | FUTEX_CLOCK_REALTIME)) == FUTEX_WAIT)
			deadline += clock_ns();
		else if (op & FUTEX_CLOCK_REALTIME)
			kind.clock = CLOCK_REALTIME;
	}
	return futex_wait(word, op & FUTEX_PRIVATE_FLAG, expected, bitset, deadline, kind);
}

SYSCALL_DEFINE6(futex, u32 __user *, uaddr, int, op, u32, val,
		const struct __kernel_timespec __user *, utime, u32 __user *, uaddr2, u32, val3)
{
	bool private = op & FUTEX_PRIVATE_FLAG;
	int second_count = (int)(unsigned long)utime;

	switch (op & ~(FUTEX_PRIVATE_FLAG | FUTEX_CLOCK_REALTIME)) {
	case FUTEX_WAIT:
		return wait_with_timeout(uaddr, op, val, FUTEX_BITSET_ANY, utime);
	case FUTEX_WAIT_BITSET:
		return wait_with_timeout(uaddr, op, val, val3, utime);
	case FUTEX_WAKE:
		return futex_wake(uaddr, private, (int)val, FUTEX_BITSET_ANY);
	case FUTEX_WAKE_BITSET:
		return futex_wake(uaddr, private, (int)val, val3);
	case FUTEX_REQUEUE:
		return futex_requeue(uaddr, uaddr2, private, (int)val, second_count, NULL);
	case FUTEX_CMP_REQUEUE:
		return futex_requeue(uaddr, uaddr2, private, (int)val, second_count, &val3);
	default:
		syscall_unsupported("futex: FUTEX_WAKE_OP and priority inheritance");
		return -ENOSYS;
	}
}

void futex_wake_one(u32 __user *word)
{
	futex_wake(word, false, 1, FUTEX_BITSET_ANY);
}

TABLE_ENTRY(task_hooks) = { .tid_cleared = futex_wake_one };
