/* sysfs: the places where the tracing filesystems are mounted, the CPUs and the modules. */
#include "sysfs.h"

#include <kernel/init.h>
#include <kernel/smp.h>

/* Every CPU is started at boot and stays online, so all the lists are the same. */
static int cpus_show(struct file *file __maybe_unused, struct text *text)
{
	if (cpu_count > 1)
		text_printf(text, "0-%u\n", cpu_count - 1);
	else
		text_puts(text, "0\n");
	return 0;
}

static const struct node cpu_nodes[] = {
	{ "online", S_IFREG | 0444, .show = cpus_show },
	{ "possible", S_IFREG | 0444, .show = cpus_show },
	{ "present", S_IFREG | 0444, .show = cpus_show },
	{ 0 },
};

static const struct node system_nodes[] = {
	{ "cpu", S_IFDIR | 0755, .children = cpu_nodes },
	{ 0 },
};

static const struct node devices_nodes[] = {
	{ "system", S_IFDIR | 0755, .children = system_nodes },
	{ 0 },
};

static const struct node kernel_nodes[] = {
	{ "debug", S_IFDIR | 0555, .children = NULL },
	{ "tracing", S_IFDIR | 0555, .children = NULL },
	{ 0 },
};

static const struct node root_nodes[] = {
	{ "devices", S_IFDIR | 0755, .children = devices_nodes },
	{ "kernel", S_IFDIR | 0755, .children = kernel_nodes },
	{ "module", S_IFDIR | 0755, .lookup = sysfs_modules_lookup,
	  .readdir = sysfs_modules_readdir },
	{ 0 },
};

static int sysfs_fill(struct superblock *sb)
{
	static const struct node root = { .mode = S_IFDIR | 0555, .children = root_nodes };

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
