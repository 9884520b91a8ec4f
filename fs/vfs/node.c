/* Makes inodes from constant tables. */
#include <kernel/node.h>

#include <kernel/string.h>

#define MAX_VALUE_LENGTH 255UL

static const struct node *node_of(const struct inode *inode)
{
	return inode->private;
}

static long node_read(struct file *file, struct io *io, s64 *pos)
{
	return text_read(file, io, pos, node_of(file->f_inode)->show);
}

int node_show_number(struct file *file, struct text *text)
{
	text_printf(text, "%d\n", node_of(file->f_inode)->number);
	return 0;
}

static long node_write(struct file *file, struct io *io, s64 *pos __maybe_unused)
{
	size_t size = io->size, length = min(size, MAX_VALUE_LENGTH);
	char value[MAX_VALUE_LENGTH + 1];
	int err;

	if (!size)
		return 0;
	if (io_copy_in(io, value, length))
		return -EFAULT;
	if (length && value[length - 1] == '\n')
		length--;
	value[length] = '\0';
	err = node_of(file->f_inode)->store(file, value);
	return err ? err : (long)size;
}

/* Modes do not stop root. */
static int node_open(struct file *file)
{
	return file_writable(file) && !node_of(file->f_inode)->store ? -EACCES : 0;
}

static const struct file_ops node_file_ops = {
	.open = node_open,
	.read = node_read,
	.write = node_write,
	.llseek = file_llseek,
};

#define for_each_added(added, table)      \
	table_for_each(added, added_node) \
		if (added->directory == (table))

const struct node *node_find(const struct node *directory, const char *name)
{
	for (const struct node *child = directory; child && child->name; child++) {
		if (!strcmp(child->name, name))
			return child;
	}
	for_each_added(added, directory) {
		if (added->node.name && !strcmp(added->node.name, name))
			return &added->node;
	}
	return NULL;
}

static int node_lookup(struct inode *dir, const char *name, struct inode **found)
{
	const struct node *node = node_of(dir), *child = node_find(node->children, name);
	int err;

	if (child)
		return node_instantiate(dir, child, found);
	err = node->lookup ? node->lookup(dir, name, found) : -ENOENT;
	for_each_added(added, node->children) {
		if (err == -ENOENT && !added->node.name)
			err = added->node.lookup(dir, name, found);
	}
	return err;
}

static int node_readdir(struct inode *dir, struct dir_cursor *cursor)
{
	const struct node *node = node_of(dir);
	int err;

	for (const struct node *child = node->children; child && child->name; child++) {
		if (!dir_emit(cursor, child->name, child->mode))
			return 0;
	}
	for_each_added(added, node->children) {
		if (added->node.name && !dir_emit(cursor, added->node.name, added->node.mode))
			return 0;
	}
	err = node->readdir ? node->readdir(dir, cursor) : 0;
	for_each_added(added, node->children) {
		if (!err && !added->node.name)
			err = added->node.readdir(dir, cursor);
	}
	return err;
}

static int node_readlink(struct inode *link, char *buffer)
{
	return node_of(link)->readlink(link, buffer);
}

static int node_follow(struct inode *link, struct path *target)
{
	return node_of(link)->follow(link, target);
}

static const struct inode_ops named_ops = {
	.lookup = node_lookup,
	.readdir = node_readdir,
	.readlink = node_readlink,
};

static const struct inode_ops followed_ops = { .follow = node_follow };

static struct inode *create(struct super_block *sb, const struct node *node)
{
	struct inode *inode = inode_create(
		sb, node->mode, node->follow ? &followed_ops : &named_ops, &node_file_ops);

	if (inode)
		inode->private = (void *)node;
	return inode;
}

int node_instantiate(const struct inode *dir, const struct node *node, struct inode **inode)
{
	*inode = create(dir->i_sb, node);
	if (!*inode)
		return -ENOMEM;
	(*inode)->index = dir->index;
	(*inode)->i_uid.val = dir->i_uid.val;
	(*inode)->i_gid.val = dir->i_gid.val;
	return 0;
}

int node_fill(struct super_block *sb, const struct node *root)
{
	sb->root = create(sb, root);
	return sb->root ? 0 : -ENOMEM;
}
