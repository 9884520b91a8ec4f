/* sysfs: the places where the tracing filesystems are mounted. */
#include <kernel/init.h>
#include <kernel/node.h>

const struct node sysfs_kernel[] = {
	{ "debug", S_IFDIR | 0555, .children = NULL },
	{ "tracing", S_IFDIR | 0555, .children = NULL },
	{ 0 },
};

const struct node sysfs_root[] = {
	{ "kernel", S_IFDIR | 0755, .children = sysfs_kernel },
	{ 0 },
};

static int sysfs_fill(struct super_block *sb)
{
	static const struct node root = { .mode = S_IFDIR | 0555, .children = sysfs_root };

	return node_fill(sb, &root);
}

static struct filesystem sysfs_type = {
	.name = "sysfs",
	.magic = SYSFS_MAGIC,
	.single = true,
	.fill = sysfs_fill,
};

static int sysfs_init(void)
{
	filesystem_register(&sysfs_type);
	return 0;
}
initcall(sysfs_init);
