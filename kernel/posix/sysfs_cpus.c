/* /sys/devices/system/cpu. Below cpuN, an inode's `index` is N. */
#include <kernel/cpuinfo.h>
#include <kernel/node.h>
#include <kernel/smp.h>
#include <kernel/string.h>

#define NAME_SIZE 16

void text_put_cpus(struct text *text, u64 cpus)
{
	while (cpus) {
		int first = __builtin_ctzl(cpus), count = __builtin_ctzl(~(cpus >> first));

		text_printf(text, count > 1 ? "%d-%d" : "%d", first, first + count - 1);
		cpus &= ~0UL << (first + count);
		text_puts(text, cpus ? "," : "");
	}
}

/* Every CPU is started at boot and stays online, so all the lists are the same. */
static int cpus_show(struct file *file __maybe_unused, struct text *text)
{
	text_put_cpus(text, cpus_online());
	text_puts(text, "\n");
	return 0;
}

static const struct node sysfs_cpu_nodes[] = {
	{ "online", S_IFREG | 0444, .show = cpus_show },
	{ "possible", S_IFREG | 0444, .show = cpus_show },
	{ "present", S_IFREG | 0444, .show = cpus_show },
	{ 0 },
};

static struct cpu_place place_of(const struct file *file)
{
	return cpu_place((unsigned int)file->f_inode->index);
}

static int core_id_show(struct file *file, struct text *text)
{
	text_printf(text, "%u\n", place_of(file).core);
	return 0;
}

static int package_id_show(struct file *file, struct text *text)
{
	text_printf(text, "%u\n", place_of(file).package);
	return 0;
}

static int show_neighbours(struct text *text, struct cpu_place place, bool same_core)
{
	u64 cpus = 0;

	for_each_cpu(cpu) {
		struct cpu_place other = cpu_place(cpu);

		if (other.package == place.package && (!same_core || other.core == place.core))
			cpus |= CPU_BIT(cpu);
	}
	text_put_cpus(text, cpus);
	text_puts(text, "\n");
	return 0;
}

static int core_cpus_show(struct file *file, struct text *text)
{
	return show_neighbours(text, place_of(file), true);
}

static int package_cpus_show(struct file *file, struct text *text)
{
	return show_neighbours(text, place_of(file), false);
}

/* The "siblings" are the older names. */
static const struct node topology_nodes[] = {
	{ "core_cpus_list", S_IFREG | 0444, .show = core_cpus_show },
	{ "core_id", S_IFREG | 0444, .show = core_id_show },
	{ "core_siblings_list", S_IFREG | 0444, .show = package_cpus_show },
	{ "package_cpus_list", S_IFREG | 0444, .show = package_cpus_show },
	{ "physical_package_id", S_IFREG | 0444, .show = package_id_show },
	{ "thread_siblings_list", S_IFREG | 0444, .show = core_cpus_show },
	{ 0 },
};

static const struct node one_cpu_nodes[] = {
	{ "topology", S_IFDIR | 0755, .children = topology_nodes },
	{ 0 },
};

static const struct node one_cpu_node = { .mode = S_IFDIR | 0755, .children = one_cpu_nodes };

static const char *name_cpu(char name[NAME_SIZE], unsigned int cpu)
{
	snprintf(name, NAME_SIZE, "cpu%u", cpu);
	return name;
}

static int sysfs_cpus_lookup(struct inode *dir, const char *name, struct inode **found)
{
	char buffer[NAME_SIZE];
	int err;

	for_each_cpu(cpu) {
		if (strcmp(name, name_cpu(buffer, cpu)) != 0)
			continue;
		err = node_instantiate(dir, &one_cpu_node, found);
		if (!err)
			(*found)->index = cpu;
		return err;
	}
	return -ENOENT;
}

static int sysfs_cpus_readdir(struct inode *dir __maybe_unused, struct dir_cursor *cursor)
{
	char buffer[NAME_SIZE];

	for_each_cpu(cpu) {
		if (!dir_emit_at(cursor, NODE_FIRST_DYNAMIC_KEY + cpu, name_cpu(buffer, cpu),
				 S_IFDIR, 0))
			break;
	}
	return 0;
}

static const struct node system_nodes[] = {
	{ "cpu", S_IFDIR | 0755, .children = sysfs_cpu_nodes, .lookup = sysfs_cpus_lookup,
	  .readdir = sysfs_cpus_readdir },
	{ 0 },
};

static const struct node devices_nodes[] = {
	{ "system", S_IFDIR | 0755, .children = system_nodes },
	{ 0 },
};

NODE_ADD(sysfs_root, "devices", S_IFDIR | 0755, .children = devices_nodes);
