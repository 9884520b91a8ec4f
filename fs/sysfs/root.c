/* sysfs: the places where the tracing filesystems are mounted, and the sources of perf events. */
#include "sysfs.h"

#include <kernel/bpf.h>
#include <kernel/init.h>
#include <kernel/module.h>
#include <uapi/perf_event.h>

static const struct node software_nodes[] = {
	{ "type", NUMBER_FILE(PERF_TYPE_SOFTWARE) },
	{ 0 },
};

static const struct node tracepoint_nodes[] = {
	{ "type", NUMBER_FILE(PERF_TYPE_TRACEPOINT) },
	{ 0 },
};

static const struct node source_nodes[] = {
	{ "software", S_IFDIR | 0755, .children = software_nodes },
	{ "tracepoint", S_IFDIR | 0755, .children = tracepoint_nodes },
	{ 0 },
};

static const struct node event_source_nodes[] = {
	{ "devices", S_IFDIR | 0755, .children = source_nodes },
	{ 0 },
};

static const struct node bus_nodes[] = {
	{ "event_source", S_IFDIR | 0755, .children = event_source_nodes },
	{ 0 },
};

static const struct node system_nodes[] = {
	{ "cpu", S_IFDIR | 0755, .children = sysfs_cpu_nodes, .lookup = sysfs_cpus_lookup,
	  .readdir = sysfs_cpus_readdir },
	{ 0 },
};

static const struct node devices_nodes[] = {
	{ "system", S_IFDIR | 0755, .children = system_nodes },
	{ 0 },
};

static int btf_show(struct file *file __maybe_unused, struct text *text)
{
	text_append(text, bpf_btf_data, bpf_btf_size);
	return 0;
}

static const struct node btf_nodes[] = {
	{ "vmlinux", S_IFREG | 0444, .show = btf_show, .size = &bpf_btf_size },
	{ 0 },
};

static const struct node kernel_nodes[] = {
	{ "btf", S_IFDIR | 0755, .children = btf_nodes },
	{ "debug", S_IFDIR | 0555, .children = NULL },
	{ "tracing", S_IFDIR | 0555, .children = NULL },
	{ 0 },
};

static const struct node root_nodes[] = {
	{ "bus", S_IFDIR | 0755, .children = bus_nodes },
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
