/* Filesystem types, their instances, and the mounts that put those in the tree. */
#include <kernel/mount.h>
#include <kernel/nsproxy.h>
#include <kernel/path.h>
#include <kernel/refs.h>
#include <kernel/slab.h>
#include <kernel/string.h>
#include <kernel/syscall.h>
#include <kernel/task.h>
#include <kernel/text.h>

#define ROOT_INODE_NUMBER 1

#define KEPT_FLAGS (MS_RDONLY | MS_NOSUID | MS_NODEV | MS_NOEXEC)
/* Reads never update access times, and there is nothing to be silent about. */
#define HARMLESS_FLAGS (MS_NOATIME | MS_NODIRATIME | MS_RELATIME | MS_SILENT)

DEFINE_MUTEX(namespace_lock);
struct path root_path;

static struct mnt_namespace mnt_ns = { { MOUNT_NAMESPACE_INUM }, LIST_HEAD_INIT(mnt_ns.mounts) };
const struct nsproxy init_nsproxy = { &mnt_ns };

static LIST_HEAD(filesystems); /* namespace_lock */
static unsigned last_dev;      /* namespace_lock */

void filesystem_register(struct filesystem *type)
{
	mutex_lock(&namespace_lock);
	list_add_tail(&type->link, &filesystems);
	mutex_unlock(&namespace_lock);
}

static struct filesystem *filesystem_find(const char *name)
{
	struct filesystem *type;

	list_for_each_entry(type, &filesystems, link) {
		if (!strcmp(type->name, name))
			return type;
	}
	return NULL;
}

static int superblock_get(struct filesystem *type, struct super_block **result)
{
	struct super_block *sb = type->instance;
	int err;

	if (!sb) {
		sb = kzalloc(sizeof(*sb));
		if (!sb)
			return -ENOMEM;
		sb->type = type;
		sb->s_dev = ++last_dev; /* of major number 0 */
		err = type->fill(sb);
		if (err) {
			kfree(sb);
			return err;
		}
		if (!sb->root->i_ino)
			sb->root->i_ino = ROOT_INODE_NUMBER;
		if (type->single) {
			type->instance = sb;
			sb->refs = 1;
		}
	}
	refs_get(&sb->refs);
	*result = sb;
	return 0;
}

static void superblock_put(struct super_block *sb)
{
	if (!refs_put(&sb->refs))
		return;
	if (sb->type->destroy)
		sb->type->destroy(sb);
	inode_put(sb->root);
	kfree(sb);
}

/* Context: namespace_lock. */
int mount_create(struct filesystem *type, const char *source, struct mount **result)
{
	struct mount *mount = kzalloc(sizeof(*mount));
	int err;

	if (!mount)
		return -ENOMEM;
	mount->refs = 1;
	mount->source = kstrdup(source);
	err = mount->source ? superblock_get(type, &mount->sb) : -ENOMEM;
	if (err) {
		kfree(mount->source);
		kfree(mount);
		return err;
	}
	*result = mount;
	return 0;
}

struct mount *mount_get(struct mount *mount)
{
	refs_get(&mount->refs);
	return mount;
}

void mount_put(struct mount *mount)
{
	if (!refs_put(&mount->refs))
		return;
	superblock_put(mount->sb);
	kfree(mount->source);
	kfree(mount);
}

int mount_root(struct filesystem *type)
{
	struct mount *mount;
	int err;

	mutex_lock(&namespace_lock);
	err = mount_create(type, "rootfs", &mount);
	if (!err) {
		list_add_tail(&mount->link, &mnt_ns.mounts);
		root_path = path_get(mount, mount->sb->root);
	}
	mutex_unlock(&namespace_lock);
	return err;
}

/* By number, since a pseudo-filesystem makes a new inode for every lookup. */
static bool covers(const struct mount *mount, const struct inode *inode)
{
	const struct inode *point = mount->point.inode;

	return point && point->i_ino == inode->i_ino && point->i_sb == inode->i_sb;
}

/* Context of these two: namespace_lock. */
struct mount *mount_on(const struct path *point)
{
	struct mount *mount;

	list_for_each_entry(mount, &mnt_ns.mounts, link) {
		if (mount->point.mount == point->mount && covers(mount, point->inode))
			return mount;
	}
	return NULL;
}

bool is_mount_point(const struct inode *inode)
{
	struct mount *mount;

	list_for_each_entry(mount, &mnt_ns.mounts, link) {
		if (covers(mount, inode))
			return true;
	}
	return false;
}

/* A mount that was taken out of the tree lives on while it is in use. */
static bool is_attached(const struct mount *mount)
{
	return !list_empty(&mount->link);
}

static bool is_mount_root(const struct path *path)
{
	return path->inode == path->mount->sb->root && is_attached(path->mount);
}

static int set_options(const struct filesystem *type, const char *options)
{
	if (!options || !*options)
		return 0;
	if (type->set_options)
		return type->set_options(options);
	syscall_unsupported("mount: filesystem options");
	return -EINVAL;
}

static int attach(struct path point, const char *type_name, const char *source, unsigned flags,
		  const char *options)
{
	struct filesystem *type = filesystem_find(type_name);
	struct mount *mount;
	int err;

	while ((mount = mount_on(&point)))
		point = PATH_OF(mount, mount->sb->root);
	if (!type)
		return -ENODEV;
	if (!S_ISDIR(point.inode->i_mode))
		return -ENOTDIR;
	if (point.dentry->deleted || !is_attached(point.mount))
		return -ENOENT;
	if (point.inode == root_path.inode ||
	    (is_mount_root(&point) && point.mount->sb == type->instance))
		return -EBUSY;
	err = mount_create(type, source, &mount);
	if (err)
		return err;
	err = set_options(type, options);
	if (err) {
		mount_put(mount);
		return err;
	}
	mount->flags = flags;
	mount->point = path_get(point.mount, point.inode);
	list_add_tail(&mount->link, &mnt_ns.mounts);
	return 0;
}

static int mount_new(const struct path *point, const char __user *type, const char __user *source,
		     unsigned flags, const char *options)
{
	char *type_name, *source_name = NULL;
	int err;

	if (!type)
		return -EINVAL;
	type_name = path_copy_from_user(type);
	if (IS_ERR(type_name))
		return (int)PTR_ERR(type_name);
	if (source)
		source_name = path_copy_from_user(source);
	if (IS_ERR(source_name)) {
		kfree(type_name);
		return (int)PTR_ERR(source_name);
	}
	mutex_lock(&namespace_lock);
	err = attach(*point, type_name, source_name ? source_name : "none", flags, options);
	mutex_unlock(&namespace_lock);
	kfree(source_name);
	kfree(type_name);
	return err;
}

static int remount(const struct path *path, unsigned flags, const char *options)
{
	int err = -EINVAL;

	mutex_lock(&namespace_lock);
	if (is_mount_root(path))
		err = set_options(path->mount->sb->type, options);
	if (!err)
		WRITE_ONCE(path->mount->flags, flags);
	mutex_unlock(&namespace_lock);
	return err;
}

SYSCALL_DEFINE5(mount, char __user *, dev_name, char __user *, dir_name, char __user *, type,
		unsigned long, flags, void __user *, data)
{
	char *options;
	struct path path;
	int err;

	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	if ((flags & MS_MGC_MSK) == MS_MGC_VAL)
		flags &= ~MS_MGC_MSK;
	if (flags & ~(KEPT_FLAGS | HARMLESS_FLAGS | MS_REMOUNT)) {
		syscall_unsupported("mount: binding, moving and propagation");
		return -EINVAL;
	}
	options = data ? path_copy_from_user(data) : NULL;
	if (IS_ERR(options))
		return PTR_ERR(options);
	err = path_resolve(USER_PATH(AT_FDCWD, dir_name), LOOKUP_FOLLOW, &path);
	if (!err) {
		err = flags & MS_REMOUNT
			      ? remount(&path, flags & KEPT_FLAGS, options)
			      : mount_new(&path, type, dev_name, flags & KEPT_FLAGS, options);
		path_put(&path);
	}
	kfree(options);
	return err;
}

/* Takes a mount out of the tree, with all that is mounted beneath it. */
static void detach(const struct mount *top)
{
	struct mount *mount, *next;

	list_for_each_entry_safe(mount, next, &mnt_ns.mounts, link) {
		if (mount != top && (!mount->point.mount || is_attached(mount->point.mount)))
			continue;
		list_del(&mount->link);
		path_put(&mount->point);
		mount_put(mount);
	}
}

SYSCALL_DEFINE2(umount, char __user *, name, int, flags)
{
	const unsigned idle_refs = 2; /* the tree's, and this call's */
	struct path path;
	int err;

	if (flags & ~(MNT_FORCE | MNT_DETACH | UMOUNT_NOFOLLOW))
		return -EINVAL;
	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	err = path_resolve(USER_PATH(AT_FDCWD, name), flags & UMOUNT_NOFOLLOW ? 0 : LOOKUP_FOLLOW,
			   &path);
	if (err)
		return err;
	mutex_lock(&namespace_lock);
	if (!is_mount_root(&path) || path.mount == root_path.mount)
		err = -EINVAL;
	else if (!(flags & MNT_DETACH) && READ_ONCE(path.mount->refs) > idle_refs)
		err = -EBUSY;
	else
		detach(path.mount);
	mutex_unlock(&namespace_lock);
	path_put(&path);
	return err;
}

/* Fields are separated by spaces, so white space within one is written in octal. */
static void show_field(struct text *text, const char *field)
{
	for (; *field; field++) {
		if (strchr(" \t\n\\", *field))
			text_printf(text, "\\%03o", *field);
		else
			text_append(text, field, 1);
	}
	text_puts(text, " ");
}

int mounts_show(struct file *file __maybe_unused, struct text *text)
{
	char *name = kmalloc(PATH_MAX);
	struct mount *mount;

	if (!name)
		return -ENOMEM;
	mutex_lock(&namespace_lock);
	list_for_each_entry(mount, &mnt_ns.mounts, link) {
		if (path_format(&PATH_OF(mount, mount->sb->root), name) < 0)
			continue;
		show_field(text, mount->source);
		show_field(text, name);
		text_printf(text, "%s %s%s%s%s", mount->sb->type->name,
			    mount->flags & MS_RDONLY ? "ro" : "rw",
			    mount->flags & MS_NOSUID ? ",nosuid" : "",
			    mount->flags & MS_NODEV ? ",nodev" : "",
			    mount->flags & MS_NOEXEC ? ",noexec" : "");
		if (mount->sb->type->show_options)
			mount->sb->type->show_options(text);
		text_puts(text, " 0 0\n");
	}
	mutex_unlock(&namespace_lock);
	kfree(name);
	return 0;
}

int filesystems_show(struct file *file __maybe_unused, struct text *text)
{
	struct filesystem *type;

	mutex_lock(&namespace_lock);
	list_for_each_entry(type, &filesystems, link)
		text_printf(text, "nodev\t%s\n", type->name);
	mutex_unlock(&namespace_lock);
	return 0;
}
