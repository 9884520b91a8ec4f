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
static struct superblock anonymous_sb = { .type = &anonymous_type, .refs = 1 };
static struct mount anonymous_mount = { .refs = 1,
					.sb = &anonymous_sb,
					.link = LIST_HEAD_INIT(anonymous_mount.link) };
static u64 last_anonymous_ino; /* atomic */

struct file *file_create(const struct path *path, unsigned flags)
{
	struct file *file = kmem_cache_zalloc(&file_cache);
	unsigned access = flags & O_ACCMODE;

	if (!file)
		return NULL;
	file->ops = &no_file_ops;
	file->readable = !(flags & O_PATH) && (access == O_RDONLY || access == O_RDWR);
	file->writable = !(flags & O_PATH) && (access == O_WRONLY || access == O_RDWR);
	file->flags = flags;
	file->refs = 1;
	file->inode = inode_get(path->inode);
	file->mount = mount_get(path->mount);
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
	inode_put(file->inode);
	mount_put(file->mount);
	kmem_cache_free(&file_cache, file);
}

/* Pipes and sockets show as "KIND:[NUMBER]", so that their ends can be matched. */
static char *anonymous_name(const char *name, const struct inode *inode)
{
	char numbered[NAME_MAX + 1];

	if (!S_ISFIFO(inode->mode) && !S_ISSOCK(inode->mode))
		return kstrdup(name);
	snprintf(numbered, sizeof(numbered), "%s:[%lu]", name, inode->ino);
	return kstrdup(numbered);
}

int path_create_anonymous(const char *name, unsigned mode, struct path *path)
{
	struct inode *inode = inode_create(&anonymous_sb, mode, NULL, NULL);

	if (!inode)
		return -ENOMEM;
	inode->ino = __atomic_add_fetch(&last_anonymous_ino, 1, __ATOMIC_RELAXED);
	inode->uid = current->cred->euid.val;
	inode->gid = current->cred->egid.val;
	inode->name = anonymous_name(name, inode);
	if (!inode->name) {
		inode_put(inode);
		return -ENOMEM;
	}
	*path = (struct path){ mount_get(&anonymous_mount), inode };
	return 0;
}

struct file *file_create_anonymous(const char *name, unsigned mode, const struct file_ops *ops,
				   void *private, unsigned flags)
{
	struct file *file;
	struct path path;

	if (path_create_anonymous(name, mode, &path))
		return NULL;
	file = file_create(&path, flags);
	path_put(&path);
	if (file) {
		file->ops = ops;
		file->private = private;
	}
	return file;
}

s64 file_llseek(struct file *file, s64 offset, int whence)
{
	s64 size = READ_ONCE(file->inode->size), base = 0;

	switch (whence) {
	case SEEK_SET:
		break;
	case SEEK_CUR:
		base = READ_ONCE(file->pos);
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
	WRITE_ONCE(file->pos, offset);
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
	return !(READ_ONCE(file->mount->flags) & MS_NOEXEC);
}
