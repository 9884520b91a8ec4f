/* Descriptor tables, and the calls that only rearrange them. fd_table.h has the locking rules. */
#include <kernel/fd_table.h>
#include <kernel/mm.h>
#include <kernel/refs.h>
#include <kernel/sched.h>
#include <kernel/slab.h>
#include <kernel/string.h>
#include <kernel/syscall.h>

#define FIRST_CAPACITY 16U

struct fd_table *fd_table_create(void)
{
	struct fd_table *table = kzalloc(sizeof(*table));

	if (table)
		table->refs = 1;
	return table;
}

/* Makes room for a descriptor. Context: table->lock. */
static int reserve(struct fd_table *table, unsigned fd)
{
	unsigned capacity = FIRST_CAPACITY;
	struct fd_slot *slots;

	if (fd < table->capacity)
		return 0;
	while (capacity <= fd)
		capacity *= 2;
	slots = kcalloc(capacity, sizeof(*slots));
	if (!slots)
		return -ENOMEM;
	if (table->slots)
		memcpy(slots, table->slots, table->capacity * sizeof(*slots));
	kfree(table->slots);
	table->slots = slots;
	table->capacity = capacity;
	return 0;
}

/* Context: table->lock. */
static struct file *file_at(const struct fd_table *table, unsigned fd)
{
	return fd < table->capacity ? table->slots[fd].file : NULL;
}

struct fd_table *fd_table_clone(struct fd_table *table, bool share)
{
	struct fd_table *copy;
	int err = 0;

	if (share) {
		refs_get(&table->refs);
		return table;
	}
	copy = fd_table_create();
	if (!copy)
		return NULL;
	mutex_lock(&table->lock);
	/* From the top, so that the copy is allocated once, and no larger than it must be. */
	for (unsigned fd = table->capacity; fd-- > 0;) {
		if (!table->slots[fd].file)
			continue;
		err = reserve(copy, fd);
		if (err)
			break;
		copy->slots[fd] = table->slots[fd];
		file_get(copy->slots[fd].file);
	}
	mutex_unlock(&table->lock);
	if (err) {
		fd_table_put(copy);
		return NULL;
	}
	return copy;
}

void fd_table_put(struct fd_table *table)
{
	if (!table || !refs_put(&table->refs))
		return;
	for (unsigned fd = 0; fd < table->capacity; fd++) {
		if (table->slots[fd].file)
			file_put(table->slots[fd].file);
	}
	kfree(table->slots);
	kfree(table);
}

struct fd_table *fd_table_of(struct task_struct *task)
{
	struct fd_table *table;

	spin_lock(&task->alloc_lock);
	table = task->files;
	if (table)
		refs_get(&table->refs);
	spin_unlock(&task->alloc_lock);
	return table;
}

/* A file's size is split among those who hold it. Context: table->lock. */
static size_t footprint_of(const struct fd_table *table)
{
	size_t total = table->capacity * sizeof(*table->slots);

	for (unsigned fd = 0; fd < table->capacity; fd++) {
		const struct file *file = table->slots[fd].file;
		size_t size = sizeof(struct file) + sizeof(struct inode);

		if (!file)
			continue;
		if (file->ops->footprint)
			size += file->ops->footprint(file);
		total += (size + READ_ONCE(file->text_size)) / READ_ONCE(file->refs);
	}
	return total;
}

/* A reference to the table could turn out to be the last, so the task's lock keeps it instead. */
size_t fd_table_footprint(struct task_struct *task)
{
	size_t total = 0;

	spin_lock(&task->alloc_lock);
	while (task->files && !mutex_trylock(&task->files->lock)) {
		spin_unlock(&task->alloc_lock);
		/* A yield would not let a holder of lower priority run. */
		set_current_state(TASK_UNINTERRUPTIBLE);
		sched_sleep(clock_ns() + NSEC_PER_MSEC);
		spin_lock(&task->alloc_lock);
	}
	if (task->files) {
		total = footprint_of(task->files);
		mutex_unlock(&task->files->lock);
	}
	spin_unlock(&task->alloc_lock);
	return total;
}

int fd_table_unshare(void)
{
	struct fd_table *old = current->files, *new;

	if (__atomic_load_n(&old->refs, __ATOMIC_ACQUIRE) == 1)
		return 0;
	new = fd_table_clone(old, false);
	if (!new)
		return -ENOMEM;
	spin_lock(&current->alloc_lock);
	current->files = new;
	spin_unlock(&current->alloc_lock);
	fd_table_put(old);
	return 0;
}

struct file *fd_table_get_file(struct fd_table *table, unsigned fd)
{
	struct file *file;

	mutex_lock(&table->lock);
	file = file_at(table, fd);
	if (file)
		file_get(file);
	mutex_unlock(&table->lock);
	return file;
}

int fd_table_next(struct fd_table *table, unsigned fd)
{
	int next;

	mutex_lock(&table->lock);
	while (fd < table->capacity && !table->slots[fd].file)
		fd++;
	next = fd < table->capacity ? (int)fd : -1;
	mutex_unlock(&table->lock);
	return next;
}

struct file *fd_get(int fd)
{
	struct borrowed_file borrowed = fd_borrow(fd);

	return borrowed.file && !borrowed.referenced ? file_get(borrowed.file) : borrowed.file;
}

unsigned fd_limit(void)
{
	return min_t(unsigned long, current_rlimit(RLIMIT_NOFILE), FD_LIMIT_MAX);
}

/* Context: table->lock. */
static unsigned find_free(struct fd_table *table, unsigned lowest)
{
	unsigned fd;

	while (file_at(table, table->first_free))
		table->first_free++;
	fd = max(lowest, table->first_free);
	while (file_at(table, fd))
		fd++;
	return fd;
}

int fd_prepare(void)
{
	struct fd_table *table = current->files;
	unsigned fd;
	int err;

	mutex_lock(&table->lock);
	fd = find_free(table, 0);
	err = fd < fd_limit() ? reserve(table, fd) : -EMFILE;
	mutex_unlock(&table->lock);
	return err;
}

int fd_install_from(struct file *file, unsigned lowest, bool close_on_exec)
{
	struct fd_table *table = current->files;
	unsigned fd;
	int err;

	oom_make_room();
	mutex_lock(&table->lock);
	fd = find_free(table, lowest);
	err = fd < fd_limit() ? reserve(table, fd) : -EMFILE;
	if (!err)
		table->slots[fd] = (struct fd_slot){ file, close_on_exec };
	mutex_unlock(&table->lock);
	if (err) {
		file_put(file);
		return err;
	}
	return (int)fd;
}

int fd_install(struct file *file, bool close_on_exec)
{
	return fd_install_from(file, 0, close_on_exec);
}

static void put_closed(struct file *file)
{
	table_for_each(hooks, descriptor_hooks)
		hooks->closed(file);
	file_put(file);
}

int fd_close(unsigned fd)
{
	struct fd_table *table = current->files;
	struct file *file;

	mutex_lock(&table->lock);
	file = file_at(table, fd);
	if (file) {
		table->slots[fd] = (struct fd_slot){ 0 };
		table->first_free = min(table->first_free, fd);
	}
	mutex_unlock(&table->lock);
	if (!file)
		return -EBADF;
	put_closed(file);
	return 0;
}

int fd_get_flags(unsigned fd)
{
	struct fd_table *table = current->files;
	int flags = -EBADF;

	mutex_lock(&table->lock);
	if (file_at(table, fd))
		flags = table->slots[fd].close_on_exec ? FD_CLOEXEC : 0;
	mutex_unlock(&table->lock);
	return flags;
}

int fd_set_flags(unsigned fd, unsigned flags)
{
	struct fd_table *table = current->files;
	int err = -EBADF;

	mutex_lock(&table->lock);
	if (file_at(table, fd)) {
		table->slots[fd].close_on_exec = flags & FD_CLOEXEC;
		err = 0;
	}
	mutex_unlock(&table->lock);
	return err;
}

/* After fd_table_unshare(), so the table can be read without its lock. */
void fd_table_close_on_exec(void)
{
	struct fd_table *table = current->files;

	for (unsigned fd = 0; fd < table->capacity; fd++) {
		if (table->slots[fd].close_on_exec)
			fd_close(fd);
	}
}

SYSCALL_DEFINE1(close, unsigned int, fd)
{
	return fd_close(fd);
}

SYSCALL_DEFINE1(dup, unsigned int, fildes)
{
	struct file *file = fd_get((int)fildes);

	return file ? fd_install(file, false) : -EBADF;
}

static int duplicate_onto(unsigned old_fd, unsigned new_fd, bool close_on_exec)
{
	struct fd_table *table = current->files;
	struct file *file, *replaced = NULL;
	int err;

	mutex_lock(&table->lock);
	file = file_at(table, old_fd);
	err = file && new_fd < fd_limit() ? reserve(table, new_fd) : -EBADF;
	if (!err) {
		replaced = table->slots[new_fd].file;
		table->slots[new_fd] = (struct fd_slot){ file_get(file), close_on_exec };
	}
	mutex_unlock(&table->lock);
	if (replaced)
		put_closed(replaced);
	return err ? err : (int)new_fd;
}

SYSCALL_DEFINE2(dup2, unsigned int, oldfd, unsigned int, newfd)
{
	if (oldfd == newfd)
		return fd_get_flags(oldfd) < 0 ? -EBADF : (int)newfd;
	return duplicate_onto(oldfd, newfd, false);
}

SYSCALL_DEFINE3(dup3, unsigned int, oldfd, unsigned int, newfd, int, flags)
{
	if (flags & ~O_CLOEXEC || oldfd == newfd)
		return -EINVAL;
	return duplicate_onto(oldfd, newfd, flags & O_CLOEXEC);
}
