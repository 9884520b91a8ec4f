/*
 * The files that hold sets of functions. Unlike in other control files, a word may be cut across
 * two writes, so one that ends a write waits for the next or for the close. And `>` takes effect
 * only with what is written, so that a refused pattern leaves the old set.
 */
#include <kernel/debugfs.h>
#include <kernel/slab.h>
#include <kernel/string.h>
#include <kernel/text.h>
#include <trace/function_tracers.h>

#define WORD_MAX 512

enum {
	FILTER,
	NOTRACE,
	GRAPH_FUNCTION,
	GRAPH_NOTRACE,
	STACK_FILTER
};

/* An open file's, under its lock. */
struct writer {
	bool replace, refused;
	size_t length;
	char word[WORD_MAX];
};

static struct ftrace_set **set_of(const struct debugfs_entry *entry)
{
	struct ftrace_set **const sets[] = {
		[FILTER] = &entry->instance->functions->filter,
		[NOTRACE] = &entry->instance->functions->notrace,
		[GRAPH_FUNCTION] = &ftrace_settings.graph_functions,
		[GRAPH_NOTRACE] = &ftrace_settings.graph_notrace,
		[STACK_FILTER] = &ftrace_settings.stack_filter,
	};

	return sets[entry->index];
}

static void set_show(const struct debugfs_entry *entry, struct trace_text *text)
{
	if (*set_of(entry))
		ftrace_set_show(text, *set_of(entry));
	else if (entry->index == NOTRACE || entry->index == GRAPH_NOTRACE)
		trace_puts(text, "#### no functions disabled ####\n");
	else
		trace_puts(text, "#### all functions enabled ####\n");
	if (entry->index == FILTER)
		ftrace_commands_show(text, entry->instance);
}

/* Takes the lock, and keeps `rest` for later if the words are taken. */
static int apply(struct file *file, struct trace_span words, struct trace_span rest)
{
	const struct debugfs_entry *entry = debugfs_entry_of(file);
	struct writer *writer = file->private;
	struct trace_error error = { 0 };
	int err = 0;

	trace_port_lock();
	if (trace_span_length(rest) > WORD_MAX)
		err = trace_refuse(&error, NULL, "A pattern takes at most 512 bytes");
	else if (!trace_span_empty(words) || trace_span_empty(rest))
		err = ftrace_set_write(set_of(entry), writer->replace,
				       entry->index == FILTER ? entry->instance : NULL, words,
				       &error);
	trace_port_unlock();
	writer->replace &= err || trace_span_empty(words);
	writer->refused |= err != 0;
	writer->length = err ? 0 : trace_span_length(rest);
	memmove(writer->word, rest.at, writer->length);
	return err ? (int)debugfs_refuse(file, err, words, &error) : 0;
}

static int tidy(struct file *file, char *text, char *end)
{
	struct writer *writer = file->private;
	struct trace_error error = { 0 };
	int err = debugfs_tidy ? debugfs_tidy(text, (size_t)(end - text), &error) : 0;

	if (!err)
		return 0;
	writer->refused = true;
	writer->length = 0;
	return (int)debugfs_refuse(file, err, (struct trace_span){ text, end }, &error);
}

static long write_locked(struct file *file, struct io *io)
{
	const struct writer *writer = file->private;
	size_t size = min_t(size_t, io->size, DEBUGFS_COMMAND_MAX);
	char *text = kmalloc(writer->length + size), *end = text + writer->length + size,
	     *cut = end;
	long result;

	if (!text)
		return -ENOMEM;
	memcpy(text, writer->word, writer->length);
	result = io_copy_in(io, text + writer->length, size) ?: tidy(file, text, end);
	while (!result && cut > text && !trace_is_space(cut[-1]))
		cut--;
	result = result
			 ?: apply(file, (struct trace_span){ text, cut },
				  (struct trace_span){ cut, end });
	kfree(text);
	return result ?: (long)size;
}

static long set_write(struct file *file, struct io *io, s64 *pos __maybe_unused)
{
	long result = io->size ? mutex_lock_killable(&file->lock) : 0;

	if (result || !io->size)
		return result;
	result = write_locked(file, io);
	mutex_unlock(&file->lock);
	return result;
}

static int set_open(struct file *file)
{
	struct writer *writer = kzalloc(sizeof(*writer));
	int err = writer ? debugfs_lock_and_pin(file) : -ENOMEM;

	if (err) {
		kfree(writer);
		return err;
	}
	trace_port_unlock();
	writer->replace = file_writable(file) && (file->f_flags & O_TRUNC);
	file->private = writer;
	return 0;
}

static void set_release(struct file *file)
{
	struct writer *writer = file->private;
	const char *end = writer->word + writer->length;

	if (writer->length || (writer->replace && !writer->refused))
		apply(file, (struct trace_span){ writer->word, end },
		      (struct trace_span){ end, end });
	debugfs_control_release(file);
	kfree(writer);
}

static const struct file_ops set_ops = {
	.open = set_open,
	.release = set_release,
	.read = debugfs_control_read,
	.write = set_write,
	.llseek = file_llseek,
};

#define SET_FILE .show = set_show, .ops = &set_ops

DEBUGFS_ADD(tracefs_root, "set_ftrace_filter", FILTER, SET_FILE);
DEBUGFS_ADD(tracefs_root, "set_ftrace_notrace", NOTRACE, SET_FILE);
DEBUGFS_ADD(tracefs_root, "set_graph_function", GRAPH_FUNCTION, SET_FILE, .exists = tracefs_is_top);
DEBUGFS_ADD(tracefs_root, "set_graph_notrace", GRAPH_NOTRACE, SET_FILE, .exists = tracefs_is_top);
DEBUGFS_ADD(tracefs_root, "stack_trace_filter", STACK_FILTER, SET_FILE, .exists = tracefs_is_top);
