/* /proc/PID/ns: links to files whose inode numbers identify a task's namespaces. */
#include "proc.h"

#include <kernel/nsproxy.h>
#include <kernel/path.h>
#include <kernel/string.h>

static int follow_namespace(const struct inode *link, unsigned int inum, struct path *target)
{
	char name[sizeof("pid:[4294967295]")];
	int err;

	snprintf(name, sizeof(name), "%s:[%u]", link->dentry.d_name.name, inum);
	err = path_create_anonymous(name, S_IFREG | 0444, target);
	if (!err)
		target->inode->i_ino = inum;
	return err;
}

static int mnt_follow(struct inode *link, struct path *target)
{
	struct task_struct *task = task_find((int)link->index);
	int err;

	if (!task)
		return -ENOENT;
	err = follow_namespace(link, task->nsproxy->mnt_ns->ns.inum, target);
	task_put(task);
	return err;
}

static int pid_follow(struct inode *link, struct path *target)
{
	return follow_namespace(link, PID_NAMESPACE_INUM, target);
}

static const struct node namespace_nodes[] = {
	{ "mnt", S_IFLNK | 0777, .follow = mnt_follow },
	{ "pid", S_IFLNK | 0777, .follow = pid_follow },
	{ 0 },
};

TASK_NODE_ADD("ns", S_IFDIR | 0555, .children = namespace_nodes);
