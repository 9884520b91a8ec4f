/* flock: advisory locks on whole files. A lock belongs to an open file, and ends with it. */
#include <kernel/file.h>
#include <kernel/slab.h>
#include <kernel/syscall.h>
#include <kernel/wait.h>

#define LOCK_SH 1
#define LOCK_EX 2
#define LOCK_NB 4
#define LOCK_UN 8

struct flock {
	struct list_head link;
	const struct file *file;
	bool exclusive;
};

/* Few locks are held at once, so one list serves. flocks_lock also guards file->flock. */
static struct spinlock flocks_lock;
static LIST_HEAD(flocks);
static DEFINE_WAIT_QUEUE(flock_dropped);

/* A pseudo-filesystem makes a new inode for each lookup, so the address does not tell. */
static bool same_inode(const struct inode *a, const struct inode *b)
{
	return a->i_sb == b->i_sb && a->i_ino == b->i_ino;
}

static bool conflicts(const struct flock *wanted)
{
	const struct flock *held;

	list_for_each_entry(held, &flocks, link) {
		if (held->file != wanted->file &&
		    same_inode(held->file->f_inode, wanted->file->f_inode) &&
		    (held->exclusive || wanted->exclusive))
			return true;
	}
	return false;
}

/*
 * Puts @wanted in the place of the file's lock. The old one goes even if the new one cannot be
 * had, or two holders that both convert theirs would wait for each other.
 */
static bool try_replace(struct file *file, struct flock *wanted)
{
	struct flock *old;
	bool granted;

	spin_lock(&flocks_lock);
	granted = wanted && !conflicts(wanted);
	old = file->flock;
	if (old)
		list_del(&old->link);
	if (granted)
		list_add(&wanted->link, &flocks);
	file->flock = granted ? wanted : NULL;
	spin_unlock(&flocks_lock);
	if (old) {
		kfree(old);
		wake_up(&flock_dropped);
	}
	return granted;
}

static void flock_drop(struct file *file)
{
	if (READ_ONCE(file->flock))
		try_replace(file, NULL);
}

TABLE_ENTRY(file_hook) = { flock_drop };

static int take(struct file *file, bool exclusive, bool wait)
{
	struct flock *wanted = kmalloc(sizeof(*wanted));
	int err;

	if (!wanted)
		return -ENOMEM;
	*wanted = (struct flock){ .file = file, .exclusive = exclusive };
	if (wait)
		err = wait_event_interruptible(&flock_dropped, try_replace(file, wanted));
	else
		err = try_replace(file, wanted) ? 0 : -EAGAIN;
	if (err)
		kfree(wanted);
	return err;
}

SYSCALL_DEFINE2(flock, unsigned int, fd, unsigned int, cmd)
{
	unsigned kind = cmd & ~LOCK_NB;
	struct file *file;
	int err = 0;

	if (kind != LOCK_SH && kind != LOCK_EX && kind != LOCK_UN)
		return -EINVAL;
	file = fd_get((int)fd);
	if (!file)
		return -EBADF;
	if (file->f_flags & O_PATH)
		err = -EBADF;
	else if (kind == LOCK_UN)
		flock_drop(file);
	else
		err = take(file, kind == LOCK_EX, !(cmd & LOCK_NB));
	file_put(file);
	return err;
}
