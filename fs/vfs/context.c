/* A task's working directory and umask. */
#include <kernel/fd_table.h>
#include <kernel/fs_context.h>
#include <kernel/mount.h>
#include <kernel/path.h>
#include <kernel/refs.h>
#include <kernel/slab.h>
#include <kernel/syscall.h>

#define DEFAULT_UMASK 022

static struct fs_context *context_create(const struct path *cwd, unsigned umask)
{
	struct fs_context *context = kmalloc(sizeof(*context));

	if (context)
		*context = (struct fs_context){ 1, umask, path_get(cwd->mount, cwd->inode) };
	return context;
}

struct fs_context *fs_context_create(void)
{
	return context_create(&root_path, DEFAULT_UMASK);
}

struct fs_context *fs_context_clone(struct fs_context *context, bool share)
{
	struct fs_context *copy;

	if (share) {
		refs_get(&context->refs);
		return context;
	}
	mutex_lock(&namespace_lock);
	copy = context_create(&context->cwd, READ_ONCE(context->umask));
	mutex_unlock(&namespace_lock);
	return copy;
}

void fs_context_put(struct fs_context *context)
{
	if (!context || !refs_put(&context->refs))
		return;
	path_put(&context->cwd);
	kfree(context);
}

struct fs_context *fs_context_of(struct task_struct *task)
{
	struct fs_context *context;

	spin_lock(&task->alloc_lock);
	context = task->fs;
	if (context)
		refs_get(&context->refs);
	spin_unlock(&task->alloc_lock);
	return context;
}

void fs_task_exit(struct task_struct *task)
{
	struct fs_context *context = task->fs;
	struct fd_table *table = task->files;

	spin_lock(&task->alloc_lock);
	task->fs = NULL;
	task->files = NULL;
	spin_unlock(&task->alloc_lock);
	fd_table_put(table);
	fs_context_put(context);
}

unsigned apply_umask(unsigned mode)
{
	return mode & ~READ_ONCE(current->fs->umask);
}

SYSCALL_DEFINE1(umask, int, mask)
{
	return __atomic_exchange_n(&current->fs->umask, mask & S_IRWXUGO, __ATOMIC_RELAXED);
}

/* Takes over the path's references. */
static int change_directory(struct path path)
{
	int err = S_ISDIR(path.inode->i_mode) ? inode_permission(path.inode, MAY_EXEC) : -ENOTDIR;

	if (!err) {
		struct path old;

		mutex_lock(&namespace_lock);
		old = current->fs->cwd;
		current->fs->cwd = path;
		mutex_unlock(&namespace_lock);
		path = old;
	}
	path_put(&path);
	return err;
}

SYSCALL_DEFINE1(chdir, const char __user *, filename)
{
	struct path path;
	int err = path_resolve(USER_PATH(AT_FDCWD, filename), LOOKUP_FOLLOW, &path);

	return err ? err : change_directory(path);
}

SYSCALL_DEFINE1(fchdir, unsigned int, fd)
{
	struct path path;
	int err = path_from_fd((int)fd, &path);

	return err ? err : change_directory(path);
}

SYSCALL_DEFINE2(getcwd, char __user *, buf, unsigned long, size)
{
	const struct path *cwd = &current->fs->cwd;
	char *name = kmalloc(PATH_MAX);
	long result;

	if (!name)
		return -ENOMEM;
	mutex_lock(&namespace_lock);
	result = cwd->dentry->deleted ? -ENOENT : path_format(cwd, name);
	mutex_unlock(&namespace_lock);
	if (result >= 0) {
		result++; /* the NUL counts */
		if ((unsigned long)result > size)
			result = -ERANGE;
		else if (copy_to_user(buf, name, result))
			result = -EFAULT;
	}
	kfree(name);
	return result;
}
