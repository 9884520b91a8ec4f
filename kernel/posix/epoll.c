/* Making epoll sets, and changing what they watch. The invariants are in epoll.h. */
#include "epoll.h"

#include <kernel/file.h>
#include <kernel/mm.h>
#include <kernel/poll_table.h>
#include <kernel/slab.h>
#include <kernel/syscall.h>

/* The longest chain of sets that watch sets, as on Linux. Polls and wake-ups recurse along it. */
#define CHAIN_MAX 5

#define ALWAYS_WATCHED (POLLERR | POLLHUP)

/* EPOLLEXCLUSIVE lets a wake-up reach "one or more" sets. Here it reaches all. */
#define ALLOWED_WITH_EXCLUSIVE \
	(EPOLLEXCLUSIVE | POLLIN | POLLOUT | ALWAYS_WATCHED | EPOLLWAKEUP | EPOLLET)

struct epoll_link {
	struct epoll_link *next;
	struct wait_queue *queue;
	struct wait_entry entry;
};

struct joiner {
	struct poll_table table;
	struct epoll_watch *watch;
};

/* Guards which sets watch which files. */
static DEFINE_MUTEX(graph_lock);
static u64 search; /* graph_lock: counts walks of the graph */

static void wake_watch(struct wait_entry *entry, unsigned events)
{
	epoll_mark(entry->data, events);
}

static int join_queue(struct poll_table *table, struct wait_queue *queue)
{
	struct epoll_watch *watch = container_of(table, struct joiner, table)->watch;
	struct epoll_link *link = kmalloc(sizeof(*link));

	if (!link)
		return -ENOMEM;
	*link = (struct epoll_link){ watch->links, queue, { .wake = wake_watch, .data = watch } };
	watch->links = link;
	wait_queue_add(queue, &link->entry);
	return 0;
}

/* Context: graph_lock. */
static void remove_watch(struct epoll_watch *watch)
{
	struct epoll_watch **slot = &watch->file->watches;

	for (struct epoll_link *link = watch->links, *next; link; link = next) {
		next = link->next;
		wait_queue_remove(link->queue, &link->entry);
		kfree(link);
	}
	mutex_lock(&watch->epoll->lock);
	epoll_unmark(watch);
	mutex_unlock(&watch->epoll->lock);
	list_del(&watch->link);
	WRITE_ONCE(watch->epoll->watch_count, watch->epoll->watch_count - 1);
	while (*slot != watch)
		slot = &(*slot)->next_of_file;
	/* The last use of the file: file_put() frees one without watches, and takes no lock. */
	__atomic_store_n(slot, watch->next_of_file, __ATOMIC_RELEASE);
	kfree(watch);
}

static void epoll_forget(struct file *file)
{
	if (!__atomic_load_n(&file->watches, __ATOMIC_ACQUIRE))
		return;
	mutex_lock(&graph_lock);
	for (struct epoll_watch *watch = file->watches, *next; watch; watch = next) {
		next = watch->next_of_file;
		remove_watch(watch);
	}
	mutex_unlock(&graph_lock);
}

TABLE_ENTRY(file_hook) = { epoll_forget };

static void epoll_release(struct file *file)
{
	struct epoll *epoll = file->private;
	struct epoll_watch *watch, *next;

	mutex_lock(&graph_lock);
	list_for_each_entry_safe(watch, next, &epoll->watches, link)
		remove_watch(watch);
	mutex_unlock(&graph_lock);
	kfree(epoll);
}

static size_t epoll_footprint(const struct file *file)
{
	const struct epoll *epoll = file->private;

	return READ_ONCE(epoll->watch_count) *
	       (sizeof(struct epoll_watch) + sizeof(struct epoll_link));
}

static const struct file_ops epoll_ops = {
	.release = epoll_release,
	.poll = epoll_poll,
	.footprint = epoll_footprint,
};

struct epoll *epoll_of(const struct file *file)
{
	return file->ops == &epoll_ops ? file->private : NULL;
}

/* The length of the longest chain of sets from @epoll on. One search measures each set once. */
static unsigned chain_length(struct epoll *epoll, bool outwards)
{
	const struct epoll_watch *watch;
	unsigned longest = 0;

	if (!epoll)
		return 0;
	if (epoll->last_search == search)
		return epoll->depth;
	if (outwards) {
		for (watch = epoll->file->watches; watch; watch = watch->next_of_file)
			longest = max(longest, chain_length(watch->epoll, true));
	} else {
		list_for_each_entry(watch, &epoll->watches, link)
			longest = max(longest, chain_length(epoll_of(watch->file), false));
	}
	epoll->last_search = search;
	epoll->depth = longest + 1;
	return epoll->depth;
}

static bool may_nest(struct epoll *outer, struct epoll *inner)
{
	unsigned inside;

	search++;
	inside = chain_length(inner, false);
	if (outer->last_search == search)
		return false; /* a cycle */
	search++;
	return inside + chain_length(outer, true) <= CHAIN_MAX;
}

/* The file may be ready already, which the next wait finds out. */
static void arm(struct epoll_watch *watch, const struct epoll_event *event)
{
	mutex_lock(&watch->epoll->lock);
	watch->data = event->data;
	epoll_set_events(watch, event->events | ALWAYS_WATCHED);
	epoll_mark(watch, 0);
	mutex_unlock(&watch->epoll->lock);
}

static int add_watch(struct epoll *epoll, struct file *file, int fd,
		     const struct epoll_event *event)
{
	struct joiner joiner = { .table.join = join_queue };
	struct epoll_watch *watch;

	if (epoll_of(file) && !may_nest(epoll, epoll_of(file)))
		return -ELOOP;
	watch = kmalloc(sizeof(*watch));
	if (!watch)
		return -ENOMEM;
	*watch = (struct epoll_watch){
		.epoll = epoll, .file = file, .fd = fd, .next_of_file = file->watches
	};
	INIT_LIST_HEAD(&watch->pending_link);
	list_add_tail(&watch->link, &epoll->watches);
	WRITE_ONCE(epoll->watch_count, epoll->watch_count + 1);
	file->watches = watch;
	joiner.watch = watch;
	file->ops->poll(file, &joiner.table);
	if (joiner.table.error)
		remove_watch(watch);
	else
		arm(watch, event);
	return joiner.table.error;
}

/* A watch is known by both file and descriptor. Context: graph_lock. */
static int change(struct epoll *epoll, int op, struct file *file, int fd,
		  const struct epoll_event *event)
{
	struct epoll_watch *watch = file->watches;

	while (watch && (watch->epoll != epoll || watch->fd != fd))
		watch = watch->next_of_file;
	if (op == EPOLL_CTL_ADD)
		return watch ? -EEXIST : add_watch(epoll, file, fd, event);
	if (!watch)
		return -ENOENT;
	if (op == EPOLL_CTL_DEL)
		remove_watch(watch);
	else if (READ_ONCE(watch->events) & EPOLLEXCLUSIVE)
		return -EINVAL;
	else
		arm(watch, event);
	return 0;
}

static int control(struct file *set, int op, struct file *file, int fd,
		   const struct epoll_event *event)
{
	int err;

	if (!set || !file || ((set->f_flags | file->f_flags) & O_PATH))
		return -EBADF;
	if (!file->ops->poll)
		return -EPERM;
	if (!epoll_of(set) || set == file || op < EPOLL_CTL_ADD || op > EPOLL_CTL_MOD)
		return -EINVAL;
	if ((event->events & EPOLLEXCLUSIVE) &&
	    (op != EPOLL_CTL_ADD || epoll_of(file) || (event->events & ~ALLOWED_WITH_EXCLUSIVE)))
		return -EINVAL;
	mutex_lock(&graph_lock);
	err = change(epoll_of(set), op, file, fd, event);
	mutex_unlock(&graph_lock);
	return err;
}

SYSCALL_DEFINE4(epoll_ctl, int, epfd, int, op, int, fd, struct epoll_event __user *, event)
{
	struct epoll_event wanted = { 0 };
	struct file *set, *file;
	int err;

	if (op != EPOLL_CTL_DEL && copy_from_user(&wanted, event, sizeof(wanted)))
		return -EFAULT;
	if (op == EPOLL_CTL_ADD)
		oom_make_room();
	set = fd_get(epfd);
	file = fd_get(fd);
	err = control(set, op, file, fd, &wanted);
	if (file)
		file_put(file);
	if (set)
		file_put(set);
	return err;
}

static int create(bool close_on_exec)
{
	struct epoll *epoll = kzalloc(sizeof(*epoll));

	if (!epoll)
		return -ENOMEM;
	INIT_LIST_HEAD(&epoll->watches);
	INIT_LIST_HEAD(&epoll->pending);
	wait_queue_init(&epoll->collectors);
	wait_queue_init(&epoll->changed);
	epoll->file =
		file_create_anonymous("anon_inode:[eventpoll]", 0600, &epoll_ops, epoll, O_RDWR);
	if (!epoll->file) {
		kfree(epoll);
		return -ENOMEM;
	}
	return fd_install(epoll->file, close_on_exec);
}

SYSCALL_DEFINE1(epoll_create, int, size)
{
	return size > 0 ? create(false) : -EINVAL;
}

SYSCALL_DEFINE1(epoll_create1, int, flags)
{
	return flags & ~EPOLL_CLOEXEC ? -EINVAL : create(flags & EPOLL_CLOEXEC);
}
