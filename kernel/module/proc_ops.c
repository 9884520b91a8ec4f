/* Linux's forms of a file in /proc, over this kernel's file operations. */
#include <kernel/node.h>
#include <kernel/slab.h>
#include <linux/proc_fs.h>
#include <linux/seq_file.h>

static const struct proc_ops *ops_of(const struct file *file)
{
	return &proc_entry_of(file->f_inode)->ops;
}

static int adapt_open(struct file *file)
{
	return ops_of(file)->proc_open ? ops_of(file)->proc_open(file->f_inode, file) : 0;
}

static void adapt_release(struct file *file)
{
	if (ops_of(file)->proc_release)
		ops_of(file)->proc_release(file->f_inode, file);
}

/* One call for each piece of user memory, until one moves less than it was asked to. */
static long transfer(struct file *file, struct io *io, s64 *pos, bool writing)
{
	const struct proc_ops *ops = ops_of(file);
	long total = 0, moved;

	if (writing ? !ops->proc_write : !ops->proc_read)
		return -EIO;
	do {
		for (; io->size && !io->span; io->next++) {
			if (!io->next)
				return -EINVAL; /* kernel memory */
			io->base = io->next->iov_base;
			io->span = min(io->next->iov_len, io->size);
		}
		moved = writing ? ops->proc_write(file, io->base, io->span, pos)
				: ops->proc_read(file, io->base, io->span, pos);
		if (moved < 0)
			return total ?: moved;
		total += moved;
		io_advance(io, min((size_t)moved, io->span));
	} while (io->size && !io->span);
	return total;
}

static long adapt_read(struct file *file, struct io *io, s64 *pos)
{
	return transfer(file, io, pos, false);
}

static long adapt_write(struct file *file, struct io *io, s64 *pos)
{
	return transfer(file, io, pos, true);
}

static struct proc_dir_entry *add(umode_t mode, const struct proc_dir_entry *parent,
				  const struct proc_dir_entry *entry)
{
	const struct file_ops ops = {
		.open = adapt_open,
		.release = adapt_release,
		.read = adapt_read,
		.write = adapt_write,
		.llseek = entry->ops.proc_lseek,
		.ioctl = entry->ops.proc_ioctl,
	};
	struct proc_dir_entry *added = parent ? NULL : proc_add(mode, &ops, entry);

	return IS_ERR(added) ? NULL : added;
}

struct proc_dir_entry *proc_create_data(const char *name, umode_t mode,
					struct proc_dir_entry *parent, const struct proc_ops *ops,
					void *data)
{
	return add(mode, parent, &(struct proc_dir_entry){ name, *ops, .data = data });
}

static int open_single(struct inode *inode, struct file *file)
{
	return single_open(file, proc_entry_of(inode)->show, pde_data(inode));
}

struct proc_dir_entry *proc_create_single_data(const char *name, umode_t mode,
					       struct proc_dir_entry *parent,
					       int (*show)(struct seq_file *seq, void *unused),
					       void *data)
{
	const struct proc_ops ops = {
		.proc_open = open_single,
		.proc_read = seq_read,
		.proc_lseek = seq_lseek,
		.proc_release = single_release,
	};

	return add(mode, parent, &(struct proc_dir_entry){ name, ops, show, data });
}

void remove_proc_entry(const char *name, struct proc_dir_entry *parent)
{
	if (!parent)
		proc_remove(name);
}

void *pde_data(const struct inode *inode)
{
	return proc_entry_of(inode)->data;
}

int single_open(struct file *file, int (*show)(struct seq_file *seq, void *unused), void *data)
{
	struct seq_file *seq = kmalloc(sizeof(*seq));

	if (!seq)
		return -ENOMEM;
	*seq = (struct seq_file){ .show = show, .private = data };
	file->private = seq;
	return 0;
}

int single_release(struct inode *inode __maybe_unused, struct file *file)
{
	kfree(file->private);
	return 0;
}

static int show_single(struct file *file, struct text *text)
{
	struct seq_file *seq = file->private;
	int err;

	seq->text = text;
	err = seq->show(seq, NULL);
	return min(err, 0);
}

ssize_t seq_read(struct file *file, char __user *buffer, size_t size, loff_t *pos)
{
	struct io io = { .size = size, .base = buffer, .span = size };

	return text_read(file, &io, pos, show_single);
}
