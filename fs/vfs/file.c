/* The life of an open file. */
#include <kernel/mount.h>
#include <kernel/path.h>
#include <kernel/refs.h>
#include <kernel/slab.h>
#include <kernel/string.h>
#include <kernel/task.h>
#include <kernel/text.h>
#include <kernel/vm_object.h>

static DEFINE_KMEM_CACHE(file_cache, "file", struct file);

const struct file_ops no_file_ops;

/* The home of pipes and other files without a name. */
static const struct filesystem anonymous_type = { .name = "anon", .magic = ANON_INODE_FS_MAGIC };
static struct super_block anonymous_sb = { .type = &anonymous_type, .refs = 1 };
static struct mount anonymous_mount = { .refs = 1,
					.sb = &anonymous_sb,
					.link = LIST_HEAD_INIT(anonymous_mount.link) };
static u64 last_anonymous_ino; /* atomic */

struct file *file_create(const struct path *path, unsigned flags)
{
	struct file *file = kmem_cache_alloc(&file_cache, ALLOC_ZERO);
	unsigned access = flags & O_ACCMODE;

	if (!file)
		return NULL;
	file->ops = &no_file_ops;
	if (!(flags & O_PATH) && (access == O_RDONLY || access == O_RDWR))
		file->f_mode |= FMODE_READ;
	if (!(flags & O_PATH) && (access == O_WRONLY || access == O_RDWR))
		file->f_mode |= FMODE_WRITE;
	file->f_flags = flags;
	file->refs = 1;
	file->f_path = path_copy(path);
	return file;
}

struct file *file_get(struct file *file)
{
	refs_get(&file->refs);
	return file;
}

void file_put(struct file *file)
{
	if (!refs_put(&file->refs))
		return;
	table_for_each(hook, file_hook)
		hook->closing(file);
	if (file->ops->release)
		file->ops->release(file);
	text_free(file->text);
	path_put(&file->f_path);
	kmem_cache_free(&file_cache, file);
}

/* Pipes and sockets show as "KIND:[NUMBER]", so that their ends can be matched. */
static char *anonymous_name(const char *name, const struct inode *inode)
{
	char numbered[NAME_MAX + 1];

	if (!S_ISFIFO(inode->i_mode) && !S_ISSOCK(inode->i_mode))
		return kstrdup(name);
	snprintf(numbered, sizeof(numbered), "%s:[%lu]", name, inode->i_ino);
	return kstrdup(numbered);
}

int path_create_anonymous(const char *name, unsigned mode, struct path *path)
{
	struct inode *inode = inode_create(&anonymous_sb, mode, NULL, &no_file_ops);
	char *copy;

	if (!inode)
		return -ENOMEM;
	inode->i_ino = __atomic_add_fetch(&last_anonymous_ino, 1, __ATOMIC_RELAXED);
	inode->i_uid.val = current->cred->fsuid.val;
	inode->i_gid.val = current->cred->fsgid.val;
	copy = anonymous_name(name, inode);
	if (!copy) {
		inode_put(inode);
		return -ENOMEM;
	}
	dentry_set_name(&inode->dentry, NULL, copy, strlen(copy));
	*path = PATH_OF(mount_get(&anonymous_mount), inode);
	return 0;
}

s64 file_llseek(struct file *file, s64 offset, int whence)
{
	s64 size = READ_ONCE(file->f_inode->i_size), base = 0;

	switch (whence) {
	case SEEK_SET:
		break;
	case SEEK_CUR:
		base = READ_ONCE(file->f_pos);
		if (!offset)
			return base; /* only a question, which must not undo a concurrent write */
		break;
	case SEEK_END:
		base = size;
		break;
	case SEEK_DATA: /* Reporting a hole as data is always allowed. */
	case SEEK_HOLE:
		if (offset < 0 || offset >= size)
			return -ENXIO;
		if (whence == SEEK_HOLE)
			offset = size;
		break;
	default:
		return -EINVAL;
	}
	if (__builtin_add_overflow(base, offset, &offset) || offset < 0)
		return -EINVAL;
	WRITE_ONCE(file->f_pos, offset);
	return offset;
}

long file_read_kernel(struct file *file, void *buffer, size_t size, s64 offset)
{
	struct vm_object *object =
		file->ops->mmap ? file->ops->mmap(file, &(struct map_request){ 0 }) : NULL;

	if (!object || IS_ERR(object) || offset < 0)
		return -EINVAL;
	return (long)vm_object_read(object, offset, buffer, size);
}

bool file_may_map_exec(const struct file *file)
{
	return !(READ_ONCE(file->f_mount->flags) & MS_NOEXEC);
}
