/* The kernel's own BTF, which pahole makes during the build, and /sys/kernel/btf/vmlinux. */
#include "internal.h"
#include <kernel/node.h>
#include <kernel/string.h>

#define FILE_NAME "vmlinux"
#define FILE_MODE (S_IFREG | 0444)

/* It is indexed when first needed, so that a boot does not pay for it. */
const struct btf *btf_vmlinux(void)
{
	static struct mutex lock;
	static struct btf btf;
	int err = 0;

	mutex_lock(&lock);
	if (!btf.types)
		err = btf_index(&btf, &__start_BTF);
	mutex_unlock(&lock);
	return err ? NULL : &btf;
}

static long vmlinux_read(struct file *file __maybe_unused, struct io *io, s64 *pos)
{
	size_t start = READ_ONCE(*pos), total = btf_total_size(&__start_BTF), size;

	if (start >= total)
		return 0;
	size = min(io->size, total - start);
	if (io_copy_out(io, (const char *)&__start_BTF + start, size))
		return -EFAULT;
	*pos = (s64)(start + size);
	return (long)size;
}

static int vmlinux_open(struct file *file)
{
	return file_writable(file) ? -EACCES : 0;
}

static int btf_lookup(struct inode *dir, const char *name, struct inode **found)
{
	static const struct inode_ops inode_ops;
	static const struct file_ops file_ops = {
		.open = vmlinux_open,
		.read = vmlinux_read,
		.llseek = file_llseek,
	};

	if (strcmp(name, FILE_NAME) != 0)
		return -ENOENT;
	*found = inode_create(dir->i_sb, FILE_MODE, &inode_ops, &file_ops);
	if (!*found)
		return -ENOMEM;
	(*found)->i_size = (s64)btf_total_size(&__start_BTF);
	return 0;
}

static int btf_readdir(struct inode *dir __maybe_unused, struct dir_cursor *cursor)
{
	dir_emit(cursor, FILE_NAME, FILE_MODE);
	return 0;
}

NODE_ADD(sysfs_kernel, "btf", S_IFDIR | 0755, .lookup = btf_lookup, .readdir = btf_readdir);
