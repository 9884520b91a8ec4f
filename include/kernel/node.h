/*
 * Trees that are described by constant tables: proc and sysfs. An inode's `private` is its node.
 * Its `index` and its owner come from its directory, unless a lookup of its own sets them.
 */
#ifndef KERNEL_NODE_H
#define KERNEL_NODE_H

#include <kernel/table.h>
#include <kernel/text.h>

struct node {
	const char *name; /* NULL ends a table */
	unsigned mode;

	/* A file. store gets one whole write as a string, without a final newline. */
	text_show_fn *show;
	int (*store)(struct file *file, const char *value);
	int number; /* of a NUMBER_FILE() */

	/* A directory: a table, and then any entries that come and go. */
	const struct node *children;
	int (*lookup)(struct inode *dir, const char *name, struct inode **found);
	int (*readdir)(struct inode *dir, struct dir_cursor *cursor);

	/* A link: one of these, which are as in struct inode_ops. */
	int (*readlink)(struct inode *link, char *buffer);
	int (*follow)(struct inode *link, struct path *target);
};

/* The rest of an entry, after its name, for a file that shows a constant. */
#define NUMBER_FILE(value) S_IFREG | 0444, .show = node_show_number, .number = (value)
text_show_fn node_show_number;

/*
 * A layer's entry in one of the base's directories, which is known by its table of children. An
 * entry without a name lists dynamic entries instead, whose keys must be above the others'.
 */
struct added_node {
	const struct node *directory;
	struct node node;
};

#define NODE_ADD(directory, ...) TABLE_ENTRY(added_node) = { directory, { __VA_ARGS__ } }

extern const struct node proc_root[], proc_sys_kernel[], sysfs_root[], sysfs_kernel[];

/* The entry of that name in a directory's table, or added to it; or NULL. */
const struct node *node_find(const struct node *directory, const char *name);

/* Whether the current task may see kernel addresses. */
bool proc_shows_addresses(void);

/* The keys of a table's entries are lower than this. */
#define NODE_FIRST_DYNAMIC_KEY 256

int node_instantiate(const struct inode *dir, const struct node *node, struct inode **inode);
int node_fill(struct super_block *sb, const struct node *root);

#endif
