/* The list of devices, and devtmpfs, which has a node for each. */
#include <kernel/device.h>
#include <kernel/mount.h>
#include <kernel/printk.h>
#include <kernel/ramfs.h>

#define MAX_DEVICES 32

/* Written only before init starts. */
static const struct device *devices[MAX_DEVICES];
static size_t device_count;
static struct inode *dev_root;

static struct filesystem devtmpfs_type = {
	.name = "devtmpfs",
	.magic = TMPFS_MAGIC,
	.single = true,
	.stores_inodes = true,
	.fill = ramfs_fill,
};

static const struct {
	const char *name, *target;
} links[] = {
	{ "fd", "/proc/self/fd" },
	{ "stdin", "/proc/self/fd/0" },
	{ "stdout", "/proc/self/fd/1" },
	{ "stderr", "/proc/self/fd/2" },
};

static const struct device *find_number(bool is_disk, unsigned number)
{
	for (size_t i = 0; i < device_count; i++) {
		if (devices[i]->number == number && S_ISBLK(devices[i]->mode) == is_disk)
			return devices[i];
	}
	return NULL;
}

const struct device *device_find(const struct inode *node)
{
	return find_number(S_ISBLK(node->i_mode), dev_unpack(node->i_rdev));
}

void device_register(const struct device *device)
{
	bool is_disk = S_ISBLK(device->mode);
	int err;

	KASSERT(device_count < MAX_DEVICES && !find_number(is_disk, device->number));
	devices[device_count++] = device;
	mutex_lock(&namespace_lock);
	err = dev_root->ops->create(dev_root, device->name, device->mode | (is_disk ? 0 : S_IFCHR),
				    device->number, NULL);
	mutex_unlock(&namespace_lock);
	if (err)
		panic("cannot make /dev/%s: error %d", device->name, err);
}

/* The instance is made at once, so that devices can be added before anything mounts it. */
static int create_instance(void)
{
	struct mount *mount;
	int err = mount_create(&devtmpfs_type, devtmpfs_type.name, &mount);

	if (err)
		return err;
	dev_root = mount->sb->root;
	mount_put(mount);
	err = dev_root->ops->mkdir(dev_root, "shm", S_IFDIR | S_ISVTX | S_IRWXUGO);
	for (size_t i = 0; i < ARRAY_SIZE(links) && !err; i++)
		err = dev_root->ops->create(dev_root, links[i].name, S_IFLNK | S_IRWXUGO, 0,
					    links[i].target);
	return err;
}

int devtmpfs_init(void)
{
	int err;

	filesystem_register(&devtmpfs_type);
	mutex_lock(&namespace_lock);
	err = create_instance();
	mutex_unlock(&namespace_lock);
	return err;
}
