/* The files of /proc that describe the whole system. */
#include "proc.h"

#include <kernel/init.h>
#include <kernel/mount.h>
#include <kernel/slab.h>
#include <kernel/string.h>
#include <kernel/symbols.h>
#include <kernel/task.h>
#include <kernel/uts.h>

static int cmdline_show(struct file *file __maybe_unused, struct text *text)
{
	text_printf(text, "%s\n", boot_info.cmdline);
	return 0;
}

static void show_symbol(struct text *text, const struct symbol_set *set,
			const struct symbol *symbol)
{
	text_printf(text, "%016lx %c %s", proc_shows_addresses() ? symbol->address : 0,
		    symbol->type, set->names + symbol->name_offset);
	if (set->module)
		text_printf(text, "\t[%s]", set->module);
	text_puts(text, "\n");
}

static int kallsyms_show(struct file *file __maybe_unused, struct text *text)
{
	trace_port_lock();
	trace_for_each(set, &kernel_symbols) {
		for (u32 i = 0; i < set->count; i++)
			show_symbol(text, set, &set->symbols[i]);
	}
	trace_port_unlock();
	return 0;
}

static void show_pages(struct text *text, const char *label, unsigned long pages)
{
	text_printf(text, "%-16s%8lu kB\n", label, pages_to_kib(pages));
}

static int meminfo_show(struct file *file __maybe_unused, struct text *text)
{
	struct mem_totals totals;

	mem_get_totals(&totals);
	show_pages(text, "MemTotal:", totals.total);
	show_pages(text, "MemFree:", totals.free);
	show_pages(text, "MemAvailable:", totals.available);
	show_pages(text, "Buffers:", 0);
	show_pages(text, "Cached:", totals.objects);
	show_pages(text, "SwapTotal:", 0);
	show_pages(text, "SwapFree:", 0);
	show_pages(text, "Shmem:", totals.objects);
	show_pages(text, "Slab:", totals.slab);
	show_pages(text, "SReclaimable:", 0);
	show_pages(text, "PageTables:", totals.page_tables);
	show_pages(text, "VmallocUsed:", totals.vmalloc);
	return 0;
}

static int slabinfo_show(struct file *file __maybe_unused, struct text *text)
{
	slab_show_caches(text);
	return 0;
}

/* Scripts fetch this by name. As on Linux, the brackets hold the builder and the compiler. */
const char linux_proc_banner[] = "%s version %s (tracekern) (gcc " __VERSION__ ") %s\n";

static int version_show(struct file *file __maybe_unused, struct text *text)
{
	text_printf(text, linux_proc_banner, UTS_SYSNAME, UTS_RELEASE, UTS_VERSION);
	return 0;
}

static int self_readlink(struct inode *link __maybe_unused, char *buffer)
{
	snprintf(buffer, PATH_MAX, "%d", current->tgid);
	return 0;
}

static int thread_self_readlink(struct inode *link __maybe_unused, char *buffer)
{
	snprintf(buffer, PATH_MAX, "%d/task/%d", current->tgid, current->pid);
	return 0;
}

const struct node proc_root[] = {
	{ "cmdline", S_IFREG | 0444, .show = cmdline_show },
	{ "filesystems", S_IFREG | 0444, .show = filesystems_show },
	{ "kallsyms", S_IFREG | 0444, .show = kallsyms_show },
	{ "meminfo", S_IFREG | 0444, .show = meminfo_show },
	{ "mounts", S_IFREG | 0444, .show = mounts_show },
	{ "self", S_IFLNK | 0777, .readlink = self_readlink },
	{ "slabinfo", S_IFREG | 0400, .show = slabinfo_show },
	{ "sys", S_IFDIR | 0555, .children = proc_sys_nodes },
	{ "thread-self", S_IFLNK | 0777, .readlink = thread_self_readlink },
	{ "version", S_IFREG | 0444, .show = version_show },
	{ 0 },
};

static int proc_fill(struct super_block *sb)
{
	static const struct node root = {
		.mode = S_IFDIR | 0555,
		.children = proc_root,
		.lookup = proc_pid_lookup,
		.readdir = process_readdir,
	};

	return node_fill(sb, &root);
}

static struct filesystem proc_type = {
	.name = "proc",
	.magic = PROC_SUPER_MAGIC,
	.single = true,
	.fill = proc_fill,
};

static int proc_init(void)
{
	filesystem_register(&proc_type);
	return 0;
}
initcall(proc_init);
