/* Control files: reading shows a setting, and each write is one whole command. */
#include "debugfs.h"
#include <kernel/slab.h>
#include <kernel/text.h>

#define COMMAND_MAX (64 * KiB)
#define SHOW_FIRST_TRY 2048

long debugfs_refuse(const struct file *file, int err, struct trace_span command,
		    struct trace_error *error)
{
	const struct debugfs_entry *entry = debugfs_entry_of(file);

	if (!error->cause)
		error->cause = err == -ENOMEM ? "Not enough memory" : "Refused";
	trace_port_lock();
	trace_error_log_add(&entry->instance->errors, file->inode->name, command, error);
	trace_port_unlock();
	return err;
}

static int control_open(struct file *file)
{
	const struct debugfs_entry *entry = debugfs_entry_of(file);

	if ((file->readable && !entry->node->show) || (file->writable && !entry->node->store))
		return -EACCES;
	if (file->writable && (file->flags & O_TRUNC) && entry->node->truncate) {
		trace_port_lock();
		entry->node->truncate(entry);
		trace_port_unlock();
	}
	return 0;
}

/* A text that turns out longer than its buffer is made again, with room for it to have grown. */
static int control_show(struct file *file, struct text *out)
{
	const struct debugfs_entry *entry = debugfs_entry_of(file);
	struct trace_text text = { .length = SHOW_FIRST_TRY };

	do {
		size_t size = text.length + text.length / 4;

		kfree(text.data);
		text = trace_text_on(kmalloc(size), size);
		if (!text.data)
			return -ENOMEM;
		trace_port_lock();
		entry->node->show(entry, &text);
		trace_port_unlock();
	} while (text.length > text.size);
	text_append(out, text.data, text.length);
	kfree(text.data);
	return 0;
}

static long control_read(struct file *file, struct io *io, s64 *pos)
{
	return text_read(file, io, pos, control_show);
}

static long run_command(struct file *file, struct trace_span command)
{
	const struct debugfs_entry *entry = debugfs_entry_of(file);
	struct trace_error error = { 0 };
	int err;

	trace_port_lock();
	err = entry->node->store(entry, command, &error);
	trace_port_unlock();
	return err ? debugfs_refuse(file, err, command, &error) : (long)trace_span_length(command);
}

static long control_write(struct file *file, struct io *io, s64 *pos)
{
	size_t size = io->size;
	char *command;
	long result;

	(void)pos;
	if (!size)
		return 0;
	if (size > COMMAND_MAX)
		return debugfs_refuse(
			file, -EINVAL, trace_span_of(""),
			&(struct trace_error){ .cause = "A write takes at most 64 KiB" });
	command = kmalloc(size);
	if (!command)
		return -ENOMEM;
	result = io_copy_in(io, command, size);
	if (!result)
		result = run_command(file, (struct trace_span){ command, command + size });
	kfree(command);
	return result;
}

const struct file_ops debugfs_control_ops = {
	.open = control_open,
	.read = control_read,
	.write = control_write,
	.llseek = file_llseek,
};
