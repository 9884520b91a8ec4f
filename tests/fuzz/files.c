/* What the VFS and ramfs's directories need of the kernel. A file's contents are one block. */
#include "files.h"
#include "fuzz.h"
#include <kernel/file_space.h>
#include <kernel/mm.h>
#include <kernel/printk.h>
#include <kernel/ramfs.h>
#include <kernel/string.h>
#include <kernel/vm_object.h>

#define ARCH_SET_GS 0x1001

/* The C library's headers for these clash with the kernel's. */
int arch_prctl(int option, void *address);
size_t malloc_usable_size(const void *block);

struct vm_object {
	char *bytes;
};

struct mutex namespace_lock;
struct path root_path;

static struct super_block superblock;
static struct mount root_mount = { .sb = &superblock };
static long space_used;

void files_mount(void)
{
	static struct fs_context context;
	static struct task_struct task = { .fs = &context, .cred = &task.own_cred };
	static struct cpu_local cpu = { .task = &task };

	PROMISE(!arch_prctl(ARCH_SET_GS, &cpu) && !ramfs_fill(&superblock));
	context.cwd = root_path = PATH_OF(&root_mount, superblock.root);
}

void files_unmount(void)
{
	ramfs_type.destroy(&superblock);
	inode_put(superblock.root);
	PROMISE(!root_mount.refs && !namespace_lock.owner && !space_used);
}

/* The task has no supplementary groups. */
bool cred_lists_group(const struct cred *cred __maybe_unused, u32 gid __maybe_unused)
{
	return false;
}

struct mount *mount_get(struct mount *mount)
{
	mount->refs++;
	return mount;
}

void mount_put(struct mount *mount)
{
	mount->refs--;
}

struct mount *mount_on(const struct path *point __maybe_unused)
{
	return NULL;
}

bool is_mount_point(const struct inode *inode __maybe_unused)
{
	return false;
}

int cap_capable(const struct cred *cred, struct user_namespace *ns __maybe_unused,
		int cap __maybe_unused, unsigned int opts __maybe_unused)
{
	return cred->euid.val ? -EPERM : 0;
}

const char *files_contents(const struct inode *inode)
{
	return inode->contents->bytes;
}

struct vm_object *vm_object_create_stored(void)
{
	return kzalloc(sizeof(struct vm_object));
}

int ramfs_append(struct inode *inode, const void *data, size_t size)
{
	char *bytes = kmalloc(inode->i_size + size);

	if (!bytes)
		return -ENOSPC;
	if (inode->i_size)
		memcpy(bytes, inode->contents->bytes, inode->i_size);
	memcpy(bytes + inode->i_size, data, size);
	kfree(inode->contents->bytes);
	inode->contents->bytes = bytes;
	inode->i_size += (s64)size;
	return 0;
}

static int shrink(struct inode *inode, s64 size)
{
	PROMISE(size <= inode->i_size);
	inode->i_size = size;
	return 0;
}

static void release(struct inode *inode)
{
	kfree(inode->contents->bytes);
	kfree(inode->contents);
	ramfs_inode_release(inode);
}

const struct inode_ops ramfs_file_inode_ops = { .truncate = shrink, .release = release };
const struct file_ops ramfs_file_ops;

void file_space_charge(long bytes)
{
	space_used += bytes;
}

bool file_space_has_room(void)
{
	return true;
}

size_t ksize(const void *ptr)
{
	return malloc_usable_size(ptr);
}

void *kmem_cache_alloc(struct kmem_cache *cache, unsigned int flags __maybe_unused)
{
	return kzalloc(cache->object_size);
}

void kmem_cache_free(struct kmem_cache *cache __maybe_unused, void *object)
{
	kfree(object);
}

u64 realtime_ns(void)
{
	return 0;
}

void panic(const char *format, ...)
{
	fuzz_fail("panic: %s", format);
}
