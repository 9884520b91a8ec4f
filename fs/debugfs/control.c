/* Control files: reading shows a setting, and each write is one whole command. */
#include <kernel/debugfs.h>
#include <kernel/slab.h>
#include <kernel/text.h>

#define SHOW_FIRST_TRY 2048

int (*debugfs_tidy)(char *text, size_t size, struct trace_error *error);

long debugfs_refuse(const struct file *file, int err, struct trace_span command,
		    struct trace_error *error)
{
	const struct debugfs_entry *entry = debugfs_entry_of(file);

	if (!error->cause)
		error->cause = err == -ENOMEM ? "Not enough memory" : "Refused";
	trace_port_lock();
	if (*error->cause)
		trace_error_log_add(&entry->instance->errors, file->f_inode->dentry.d_name.name,
				    command, error);
	trace_port_unlock();
	return err;
}

static int control_open(struct file *file)
{
	const struct debugfs_entry *entry = debugfs_entry_of(file);
	struct trace_error error = { 0 };
	int err;

	if ((file_readable(file) && !(debugfs_node_mode(entry->node) & 0400)) ||
	    (file_writable(file) && !entry->node->store))
		return -EACCES;
	err = debugfs_lock_and_pin(file);
	if (err)
		return err;
	if (file_writable(file) && (file->f_flags & O_TRUNC)) {
		if (entry->node->truncate)
			entry->node->truncate(entry);
		else if (entry->node->try_truncate)
			err = entry->node->try_truncate(entry, &error);
	}
	trace_port_unlock();
	if (err) {
		debugfs_refuse(file, err, trace_span_of(""), &error);
		debugfs_control_release(file);
	}
	return err;
}

void debugfs_control_release(struct file *file)
{
	trace_port_lock();
	debugfs_unpin(file);
	trace_port_unlock();
}

static int show_into(struct trace_text *text, const struct file *file)
{
	const struct debugfs_entry *entry = debugfs_entry_of(file);
	int err = text->data ? debugfs_lock(file->f_inode) : -ENOMEM;

	if (err)
		return err;
	if (entry->node->show)
		entry->node->show(entry, text);
	else
		err = entry->node->try_show(entry, text);
	trace_port_unlock();
	return err;
}

/* A text that turns out longer than its buffer is made again, with room for it to have grown. */
static int control_show(struct file *file, struct text *out)
{
	struct trace_text text = { .length = SHOW_FIRST_TRY };
	int err;

	do {
		size_t size = text.length + text.length / 4;

		kfree(text.data);
		text = trace_text_on(kmalloc(size), size);
		err = show_into(&text, file);
	} while (!err && text.length > text.size);
	if (!err)
		text_append(out, text.data, text.length);
	kfree(text.data);
	return err;
}

long debugfs_control_read(struct file *file, struct io *io, s64 *pos)
{
	return text_read(file, io, pos, control_show);
}

static long run_command(struct file *file, char *text, size_t size)
{
	const struct trace_span command = { text, text + size };
	const struct debugfs_entry *entry = debugfs_entry_of(file);
	struct trace_error error = { 0 };
	int err = debugfs_lock(file->f_inode);

	if (err)
		return err;
	if (size == DEBUGFS_COMMAND_MAX && text[size - 1] != '\n')
		err = trace_refuse(&error, command.end,
				   "A write takes at most 64 KiB; this one is cut");
	else if (debugfs_tidy)
		err = debugfs_tidy(text, size, &error);
	err = err ?: entry->node->store(entry, command, &error);
	trace_port_unlock();
	return err ? debugfs_refuse(file, err, command, &error) : (long)size;
}

long debugfs_control_write(struct file *file, struct io *io, s64 *pos __maybe_unused)
{
	size_t size = io->size;
	char *command;
	long result;

	if (!size)
		return 0;
	if (size > DEBUGFS_COMMAND_MAX)
		return debugfs_refuse(
			file, -EINVAL, trace_span_of(""),
			&(struct trace_error){ .cause = "A write takes at most 64 KiB" });
	command = kmalloc(size);
	if (!command)
		return -ENOMEM;
	result = io_copy_in(io, command, size) ?: run_command(file, command, size);
	kfree(command);
	return result;
}

const struct file_ops debugfs_control_ops = {
	.open = control_open,
	.release = debugfs_control_release,
	.read = debugfs_control_read,
	.write = debugfs_control_write,
	.llseek = file_llseek,
};
