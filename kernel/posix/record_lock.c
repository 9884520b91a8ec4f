/*
 * fcntl's record locks: advisory locks on ranges of a file's bytes.
 *
 * A lock's owner is a process, or an open file for the F_OFD_ commands. A process loses its locks
 * on a file when it closes any descriptor of it. The locks of one owner on one file never overlap,
 * and those of one type never touch. Few are held at once, so one list serves.
 */
#include <kernel/fd_table.h>
#include <kernel/process.h>
#include <kernel/slab.h>
#include <kernel/task_hooks.h>
#include <kernel/wait.h>

#define F_GETLK 5
#define F_SETLK 6
#define F_SETLKW 7
#define F_OFD_GETLK 36
#define F_OFD_SETLK 37
#define F_OFD_SETLKW 38

#define F_RDLCK 0
#define F_WRLCK 1
#define F_UNLCK 2

#define END_OF_FILE LONG_MAX
#define NO_PID (-1) /* what a lock of an open file reports */
#define MAX_LOCKS_PER_USER 4096

struct user_flock {
	s16 l_type, l_whence;
	s64 l_start, l_len;
	int l_pid;
};

_Static_assert(sizeof(struct user_flock) == 32, "struct flock on x86_64");

struct record_lock {
	struct list_head link;
	const void *owner;
	unsigned device; /* with `inode`: a pseudo-filesystem's inodes have no lasting address */
	u64 inode;
	s64 first, last;
	int type, pid;
	unsigned user;
};

static DEFINE_MUTEX(records_lock);
static LIST_HEAD(held_locks);	/* records_lock */
static LIST_HEAD(wanted_locks); /* records_lock: what the tasks in F_SETLKW wait for */
static unsigned long changes;	/* write: records_lock */
static DEFINE_WAIT_QUEUE(locks_changed);

static bool same_file(const struct record_lock *a, const struct record_lock *b)
{
	return a->device == b->device && a->inode == b->inode;
}

/* Context of all that take no lock themselves: records_lock. */
static const struct record_lock *find_conflict(const struct record_lock *wanted)
{
	const struct record_lock *held;

	if (wanted->type == F_UNLCK)
		return NULL;
	list_for_each_entry(held, &held_locks, link) {
		if (held->owner != wanted->owner && same_file(held, wanted) &&
		    held->first <= wanted->last && wanted->first <= held->last &&
		    (held->type == F_WRLCK || wanted->type == F_WRLCK))
			return held;
	}
	return NULL;
}

/* The lock that a process is waiting for another to drop, or NULL. */
static const struct record_lock *blocker_of(const void *owner)
{
	const struct record_lock *wanted;

	list_for_each_entry(wanted, &wanted_locks, link) {
		if (wanted->owner == owner && wanted->pid != NO_PID)
			return find_conflict(wanted);
	}
	return NULL;
}

/* Any task could drop an open file's lock, so only processes count. */
static bool would_deadlock(const struct record_lock *wanted, const struct record_lock *blocker)
{
	const struct record_lock *step;

	/* A chain with more steps than there are waiters has entered a cycle of others. */
	list_for_each_entry(step, &wanted_locks, link) {
		blocker = blocker_of(blocker->owner);
		if (!blocker || blocker->owner == wanted->owner)
			return blocker && wanted->pid != NO_PID;
	}
	return false;
}

static void announce_change(void)
{
	WRITE_ONCE(changes, changes + 1);
	wake_up(&locks_changed);
}

static bool is_own(const struct record_lock *held, const struct record_lock *wanted)
{
	return held->owner == wanted->owner && same_file(held, wanted);
}

/* The owner's lock of another type that reaches past both ends of the range, or NULL. */
static struct record_lock *find_enclosing(const struct record_lock *wanted)
{
	struct record_lock *held;

	list_for_each_entry(held, &held_locks, link) {
		if (is_own(held, wanted) && held->type != wanted->type &&
		    held->first < wanted->first && held->last > wanted->last)
			return held;
	}
	return NULL;
}

/* Returns a copy that is in no list, or NULL. */
static struct record_lock *copy_lock(const struct record_lock *model)
{
	const struct record_lock *held;
	struct record_lock *copy;
	unsigned count = 0;

	list_for_each_entry(held, &held_locks, link)
		count += held->user == model->user;
	copy = count < MAX_LOCKS_PER_USER ? kmalloc(sizeof(*copy)) : NULL;
	if (copy)
		*copy = *model;
	return copy;
}

/* Takes the range out of its owner's locks, and widens it by those of its type that it touches. */
static void clear_range(struct record_lock *range)
{
	const s64 first = range->first, last = range->last;
	struct record_lock *held, *next;

	list_for_each_entry_safe(held, next, &held_locks, link) {
		bool alike = held->type == range->type;

		if (!is_own(held, range) || held->last < first - alike ||
		    held->first - alike > last)
			continue;
		if (alike) {
			range->first = min(range->first, held->first);
			range->last = max(range->last, held->last);
		}
		if (!alike && held->first < first) {
			held->last = first - 1;
		} else if (!alike && held->last > last) {
			held->first = last + 1;
		} else {
			list_del(&held->link);
			kfree(held);
		}
	}
}

/* Nothing conflicts. All memory is taken first, so that a failure changes nothing. */
static int apply(struct record_lock *wanted)
{
	struct record_lock *enclosing = find_enclosing(wanted), *rest = NULL, *added = NULL;

	if (enclosing && !(rest = copy_lock(enclosing)))
		return -ENOLCK;
	if (wanted->type != F_UNLCK && !(added = copy_lock(wanted))) {
		kfree(rest);
		return -ENOLCK;
	}
	if (rest) {
		rest->first = wanted->last + 1;
		list_add(&rest->link, &enclosing->link);
	}
	clear_range(added ? added : wanted);
	if (added)
		list_add_tail(&added->link, &held_locks);
	announce_change();
	return 0;
}

/* Drops records_lock meanwhile. */
static int wait_for_change(struct record_lock *wanted)
{
	unsigned long seen = changes;
	int err;

	list_add(&wanted->link, &wanted_locks);
	mutex_unlock(&records_lock);
	err = wait_event_interruptible(&locks_changed, READ_ONCE(changes) != seen);
	mutex_lock(&records_lock);
	list_del(&wanted->link);
	return err;
}

static int set_lock(struct record_lock *wanted, bool may_wait)
{
	const struct record_lock *blocker;
	int err = 0;

	mutex_lock(&records_lock);
	while (!err && (blocker = find_conflict(wanted))) {
		if (!may_wait)
			err = -EAGAIN;
		else
			err = would_deadlock(wanted, blocker) ? -EDEADLK : wait_for_change(wanted);
	}
	if (!err)
		err = apply(wanted);
	mutex_unlock(&records_lock);
	return err;
}

static void test_lock(const struct record_lock *wanted, struct user_flock *answer)
{
	const struct record_lock *held;

	mutex_lock(&records_lock);
	held = find_conflict(wanted);
	answer->l_type = (s16)(held ? held->type : F_UNLCK);
	if (held) {
		answer->l_whence = SEEK_SET;
		answer->l_start = held->first;
		answer->l_len = held->last == END_OF_FILE ? 0 : held->last - held->first + 1;
		answer->l_pid = held->pid;
	}
	mutex_unlock(&records_lock);
}

/* On one file, or on all if `inode` is NULL. */
static void drop_locks(const void *owner, const struct inode *inode)
{
	struct record_lock *held, *next;

	if (list_empty(&held_locks))
		return;
	mutex_lock(&records_lock);
	list_for_each_entry_safe(held, next, &held_locks, link) {
		if (held->owner != owner ||
		    (inode && (held->device != inode->i_sb->s_dev || held->inode != inode->i_ino)))
			continue;
		list_del(&held->link);
		kfree(held);
		announce_change();
	}
	mutex_unlock(&records_lock);
}

/* A negative length means the bytes before the start, and 0 all from there on. */
static int read_range(const struct file *file, const struct user_flock *request,
		      struct record_lock *lock)
{
	s64 start = request->l_whence == SEEK_CUR   ? READ_ONCE(file->f_pos)
		    : request->l_whence == SEEK_END ? READ_ONCE(file->f_inode->i_size)
						    : 0;
	s64 length = request->l_len;

	if (request->l_whence < SEEK_SET || request->l_whence > SEEK_END)
		return -EINVAL;
	if (__builtin_add_overflow(start, request->l_start, &start))
		return -EOVERFLOW;
	if (start < 0 || (length < 0 && start + length < 0))
		return -EINVAL;
	if (length > 0 && length - 1 > END_OF_FILE - start)
		return -EOVERFLOW;
	lock->first = length < 0 ? start + length : start;
	lock->last = length ? lock->first + ((length < 0 ? -length : length) - 1) : END_OF_FILE;
	return 0;
}

static bool is_still_open(unsigned fd, const struct file *file)
{
	struct borrowed_file borrowed = fd_borrow(fd);

	fd_return(borrowed);
	return borrowed.file == file;
}

static int lock_command(struct file *file, unsigned fd, unsigned command,
			struct user_flock __user *argument)
{
	bool of_file = command >= F_OFD_GETLK;
	struct record_lock wanted = {
		.owner = of_file ? (void *)file : current->process,
		.device = file->f_inode->i_sb->s_dev,
		.inode = file->f_inode->i_ino,
		.pid = of_file ? NO_PID : current->process->pid,
		.user = current->cred->uid.val,
	};
	struct user_flock request;
	int err = copy_from_user(&request, argument, sizeof(request))
			  ?: read_range(file, &request, &wanted);

	if (err)
		return err;
	wanted.type = request.l_type;
	if (wanted.type < F_RDLCK || wanted.type > F_UNLCK || (of_file && request.l_pid) ||
	    (command == F_GETLK && wanted.type == F_UNLCK))
		return -EINVAL;
	if (command == F_GETLK || command == F_OFD_GETLK) {
		test_lock(&wanted, &request);
		return copy_to_user(argument, &request, sizeof(request));
	}
	if ((wanted.type == F_RDLCK && !file_readable(file)) ||
	    (wanted.type == F_WRLCK && !file_writable(file)))
		return -EBADF;
	err = set_lock(&wanted, command == F_SETLKW || command == F_OFD_SETLKW);
	if (err || of_file || is_still_open(fd, file))
		return err;
	drop_locks(wanted.owner, file->f_inode); /* another thread closed it meanwhile */
	return -EBADF;
}

static long control(struct file *file, unsigned fd, unsigned command, unsigned long arg)
{
	if ((command < F_GETLK || command > F_SETLKW) &&
	    (command < F_OFD_GETLK || command > F_OFD_SETLKW))
		return -ENOSYS;
	return file->f_flags & O_PATH ? -EBADF
				      : lock_command(file, fd, command, (void __user *)arg);
}

static void descriptor_closed(struct file *file)
{
	if (!(file->f_flags & O_PATH))
		drop_locks(current->process, file->f_inode);
}

static void file_closing(struct file *file)
{
	drop_locks(file, NULL);
}

static void process_ending(void)
{
	drop_locks(current->process, NULL);
}

TABLE_ENTRY(descriptor_hooks) = { control, descriptor_closed };
TABLE_ENTRY(file_hook) = { file_closing };
TABLE_ENTRY(task_hooks) = { .process_ending = process_ending };
