/* Starts the filesystems, and gives the first task its files. */
#include <kernel/device.h>
#include <kernel/fd_table.h>
#include <kernel/fs_context.h>
#include <kernel/mount.h>
#include <kernel/path_ops.h>
#include <kernel/printk.h>
#include <kernel/ramfs.h>

#define STANDARD_STREAMS 3

/* An archive made without privileges cannot hold device nodes, and init needs this one. */
static int create_console_node(void)
{
	int err = fs_create(KERNEL_PATH("/dev"), S_IFDIR | 0755, 0, NULL);

	return err ? err
		   : fs_create(KERNEL_PATH("/dev/console"), S_IFCHR | 0600, CONSOLE_DEVICE, NULL);
}

static int start(void)
{
	int err;

	filesystem_register(&ramfs_type);
	filesystem_register(&tmpfs_type);
	err = mount_root(&ramfs_type);
	if (err)
		return err;
	current->fs = fs_context_create();
	current->files = fd_table_create();
	if (!current->fs || !current->files)
		return -ENOMEM;
	err = devtmpfs_init();
	return err ? err : create_console_node();
}

void fs_init(void)
{
	int err = start();

	if (err)
		panic("cannot make the root filesystem: error %d", err);
}

int fs_open_console(void)
{
	struct file *console;
	int result = fs_open(KERNEL_PATH("/dev/console"), O_RDWR | O_NOCTTY, 0, &console);

	if (result)
		return result;
	for (int i = 0; i < STANDARD_STREAMS && result >= 0; i++)
		result = fd_install(file_get(console), false);
	file_put(console);
	return min(result, 0);
}
