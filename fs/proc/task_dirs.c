/*
 * /proc/PID, /proc/PID/task/TID and their links. An inode holds only the number, in `index`, so
 * it keeps no task alive. Each use finds the task again and checks the right to look at it.
 */
#include "proc.h"

#include <kernel/fd_table.h>
#include <kernel/fs_context.h>
#include <kernel/mount.h>
#include <kernel/path.h>
#include <kernel/string.h>

#define NUMBER_SIZE 12 /* holds any int */

static const struct node process_node, thread_node;

/* Returns the value of a name in plain decimal, or -1. */
static int parse_number(const char *name)
{
	long value = 0;

	if (name[0] == '0' && name[1])
		return -1;
	for (; *name; name++) {
		if (*name < '0' || *name > '9')
			return -1;
		value = value * 10 + (*name - '0');
		if (value > INT_MAX)
			return -1;
	}
	return (int)value;
}

static bool emit_number(struct dir_cursor *cursor, int number, unsigned mode)
{
	char name[NUMBER_SIZE];

	snprintf(name, sizeof(name), "%d", number);
	return dir_emit_at(cursor, NODE_FIRST_DYNAMIC_KEY + (u64)number, name, mode, 0);
}

static bool may_inspect(const struct task_struct *task)
{
	u32 uid = current->cred->euid.val;

	return task->process == current->process ||
	       (uid == task->cred->uid.val && uid == task->cred->euid.val &&
		uid == task->cred->suid.val) ||
	       capable(CAP_SYS_PTRACE);
}

int subject_get(const struct file *file, struct subject *subject)
{
	struct task_struct *task = task_find((int)file->f_inode->index);

	if (!task)
		return -ESRCH;
	task_get_info(task, inode_parent(file->f_inode)->private == &process_node, &subject->info);
	subject->mm = task_get_mm(task);
	subject->inspectable = may_inspect(task);
	task_put(task);
	return 0;
}

void subject_put(struct subject *subject)
{
	if (subject->mm)
		mm_put(subject->mm);
}

/* Returns a reference to the task that an inode belongs to, or an ERR_PTR. */
static struct task_struct *inspect(const struct inode *inode)
{
	struct task_struct *task = task_find((int)inode->index);

	if (!task)
		return ERR_PTR(-ENOENT);
	if (may_inspect(task))
		return task;
	task_put(task);
	return ERR_PTR(-EACCES);
}

static int exe_follow(struct inode *link, struct path *target)
{
	struct task_struct *task = inspect(link);
	struct file *file;
	struct mm_struct *mm;

	if (IS_ERR(task))
		return (int)PTR_ERR(task);
	mm = task_get_mm(task);
	task_put(task);
	if (!mm)
		return -ENOENT;
	file = mm_exe_file(mm);
	if (file)
		*target = path_copy(&file->f_path);
	mm_put(mm);
	return file ? 0 : -ENOENT;
}

static int cwd_follow(struct inode *link, struct path *target)
{
	struct task_struct *task = inspect(link);
	struct fs_context *context;

	if (IS_ERR(task))
		return (int)PTR_ERR(task);
	context = fs_context_of(task);
	task_put(task);
	if (!context)
		return -ENOENT;
	*target = path_get(context->cwd.mount, context->cwd.inode);
	fs_context_put(context);
	return 0;
}

static int root_follow(struct inode *link __maybe_unused, struct path *target)
{
	*target = path_get(root_path.mount, root_path.inode);
	return 0;
}

/* Returns a reference to the table that a task's fd directory shows, or an ERR_PTR. */
static struct fd_table *table_of(const struct inode *dir)
{
	struct task_struct *task = inspect(dir);
	struct fd_table *table;

	if (IS_ERR(task))
		return ERR_CAST(task);
	table = fd_table_of(task);
	task_put(task);
	return table ? table : ERR_PTR(-ENOENT);
}

static int find_open_file(const struct inode *dir, int fd, struct path *path)
{
	struct fd_table *table = table_of(dir);
	struct file *file;

	if (IS_ERR(table))
		return (int)PTR_ERR(table);
	file = fd_table_get_file(table, fd);
	fd_table_put(table);
	if (!file)
		return -ENOENT;
	*path = path_copy(&file->f_path);
	file_put(file);
	return 0;
}

static int fd_follow(struct inode *link, struct path *target)
{
	return find_open_file(inode_parent(link), parse_number(link->dentry.d_name.name), target);
}

static int fd_lookup(struct inode *dir, const char *name, struct inode **found)
{
	static const struct node fd_node = { .mode = S_IFLNK | 0700, .follow = fd_follow };
	struct path path;
	int err = find_open_file(dir, parse_number(name), &path);

	if (err)
		return err;
	path_put(&path);
	return node_instantiate(dir, &fd_node, found);
}

static int fd_readdir(struct inode *dir, struct dir_cursor *cursor)
{
	struct fd_table *table = table_of(dir);
	int fd;

	if (IS_ERR(table))
		return PTR_ERR(table) == -ENOENT ? 0 : (int)PTR_ERR(table);
	fd = fd_table_next(table, 0);
	while (fd >= 0 && emit_number(cursor, fd, S_IFLNK))
		fd = fd_table_next(table, fd + 1);
	fd_table_put(table);
	return 0;
}

/* Takes over the reference to the task, which may be NULL. */
static int instantiate_task(const struct inode *dir, const struct node *node,
			    struct task_struct *task, struct inode **found)
{
	int err;

	if (!task)
		return -ENOENT;
	err = node_instantiate(dir, node, found);
	if (!err) {
		(*found)->index = task->pid;
		(*found)->i_uid.val = task->cred->euid.val;
		(*found)->i_gid.val = task->cred->egid.val;
	}
	task_put(task);
	return err;
}

static struct task_struct *task_named(const char *name)
{
	int pid = parse_number(name);

	return pid > 0 ? task_find(pid) : NULL;
}

/* Lists the threads of one process, or with a tgid of 0 the leaders of all. */
static int list_tasks(struct dir_cursor *cursor, int tgid)
{
	struct task_struct *task;
	bool more = true;

	for (int pid = 1; more && (task = task_find_next(pid)); pid++) {
		pid = max(pid, READ_ONCE(task->pid));
		if (task->tgid == (tgid ? tgid : pid))
			more = emit_number(cursor, pid, S_IFDIR);
		task_put(task);
	}
	return 0;
}

/* Returns the process of the task that a directory belongs to, or -ENOENT. */
static int tgid_of(const struct inode *dir)
{
	struct task_struct *task = task_find((int)dir->index);
	int tgid;

	if (!task)
		return -ENOENT;
	tgid = task->tgid;
	task_put(task);
	return tgid;
}

static int thread_lookup(struct inode *dir, const char *name, struct inode **found)
{
	struct task_struct *task = task_named(name);

	if (task && task->tgid != tgid_of(dir)) {
		task_put(task);
		return -ENOENT;
	}
	return instantiate_task(dir, &thread_node, task, found);
}

static int thread_readdir(struct inode *dir, struct dir_cursor *cursor)
{
	int tgid = tgid_of(dir);

	return tgid < 0 ? tgid : list_tasks(cursor, tgid);
}

/* A thread can be found here by its number too, though it is not listed. */
int proc_pid_lookup(struct inode *dir, const char *name, struct inode **found)
{
	return instantiate_task(dir, &process_node, task_named(name), found);
}

int process_readdir(struct inode *dir __maybe_unused, struct dir_cursor *cursor)
{
	return list_tasks(cursor, 0);
}

const struct node proc_process_nodes[] = {
	/* First, because a thread's directory has all but this one. */
	{ "task", S_IFDIR | 0555, .lookup = thread_lookup, .readdir = thread_readdir },
	{ "cmdline", S_IFREG | 0444, .show = task_cmdline_show },
	{ "comm", S_IFREG | 0644, .show = task_comm_show, .store = task_comm_store },
	{ "cwd", S_IFLNK | 0777, .follow = cwd_follow },
	{ "exe", S_IFLNK | 0777, .follow = exe_follow },
	{ "fail-nth", S_IFREG | 0644, .show = task_fail_nth_show, .store = task_fail_nth_store },
	{ "fd", S_IFDIR | 0500, .lookup = fd_lookup, .readdir = fd_readdir },
	{ "mounts", S_IFREG | 0444, .show = mounts_show },
	{ "root", S_IFLNK | 0777, .follow = root_follow },
	{ "stat", S_IFREG | 0444, .show = task_stat_show },
	{ 0 },
};

static const struct node process_node = { .mode = S_IFDIR | 0555, .children = proc_process_nodes };
static const struct node thread_node = { .mode = S_IFDIR | 0555, .children = PROC_THREAD_NODES };
