/* The files under /proc/PID that describe a task's memory. */
#include "proc.h"

#include <kernel/file.h>
#include <kernel/path.h>
#include <kernel/slab.h>
#include <uapi/mman.h>

#define MAPS_NAME_COLUMN 73

/* buffer has PATH_MAX bytes. */
int file_format_path(const struct file *file, char *buffer)
{
	struct path path = file->f_path;
	int length;

	mutex_lock(&namespace_lock);
	length = path_format(&path, buffer);
	mutex_unlock(&namespace_lock);
	return length;
}

static void show_region(struct text *text, const struct mm_region *region, char *buffer)
{
	const struct inode *inode = region->file ? region->file->f_inode : NULL;
	unsigned dev = inode ? dev_unpack(inode->i_sb->s_dev) : 0;
	const char *name = region->label;
	size_t line_start = text->length;

	text_printf(text, "%08lx-%08lx %c%c%c%c %08lx %02x:%02x %lu ", region->start, region->end,
		    region->prot & PROT_READ ? 'r' : '-', region->prot & PROT_WRITE ? 'w' : '-',
		    region->prot & PROT_EXEC ? 'x' : '-', region->shared ? 's' : 'p',
		    inode ? region->offset : 0, MAJOR(dev), MINOR(dev), inode ? inode->i_ino : 0);
	if (inode && file_format_path(region->file, buffer) >= 0)
		name = buffer;
	if (name[0]) {
		text_printf(text, "%*s",
			    max(MAPS_NAME_COLUMN - (int)(text->length - line_start), 0), "");
		show_escaped(text, name, "\\012");
	}
	text_puts(text, "\n");
}

static int show_maps(const struct subject *subject, struct text *text)
{
	struct mm_region region = { .end = 0 };
	char *buffer;

	if (!subject->inspectable)
		return -EACCES;
	buffer = kmalloc(PATH_MAX);
	if (!buffer)
		return -ENOMEM;
	while (subject->mm && mm_next_region(subject->mm, region.end, &region)) {
		show_region(text, &region, buffer);
		if (region.file)
			file_put(region.file);
	}
	kfree(buffer);
	return 0;
}

static int task_maps_show(struct file *file, struct text *text)
{
	return show_subject(file, text, show_maps);
}

static int show_statm(const struct subject *subject, struct text *text)
{
	struct mm_usage usage = usage_of(subject);

	text_printf(text, "%lu %lu 0 %lu 0 %lu 0\n", usage.mapped_pages, usage.resident_pages,
		    DIV_ROUND_UP(usage.layout.end_code - usage.layout.start_code, PAGE_SIZE),
		    DIV_ROUND_UP(usage.layout.end_data - usage.layout.start_data, PAGE_SIZE));
	return 0;
}

static int task_statm_show(struct file *file, struct text *text)
{
	return show_subject(file, text, show_statm);
}

static int show_environ(const struct subject *subject, struct text *text)
{
	struct mm_usage usage = usage_of(subject);

	if (!subject->inspectable)
		return -EACCES;
	show_memory(text, subject->mm, usage.layout.env_start, usage.layout.env_end);
	return 0;
}

static int task_environ_show(struct file *file, struct text *text)
{
	return show_subject(file, text, show_environ);
}

TASK_NODE_ADD("environ", S_IFREG | 0400, .show = task_environ_show);
TASK_NODE_ADD("maps", S_IFREG | 0444, .show = task_maps_show);
TASK_NODE_ADD("statm", S_IFREG | 0444, .show = task_statm_show);
