/*
 * Task names by pid. They are saved when they change, so recording an event never touches them.
 * There is no lock: a name that is read during a rename may be a mix, but is always terminated.
 */
#include <trace/names.h>

struct trace_names trace_names;

static struct trace_name *entry_for(int32_t pid)
{
	return &trace_names.entries[(uint32_t)pid % trace_names.count];
}

void trace_name_save(int32_t pid, const char *name)
{
	if (pid <= 0 || !trace_names.count)
		return;

	struct trace_name *entry = entry_for(pid);
	size_t length = trace_strnlen(name, TRACE_NAME_SIZE - 1);

	__builtin_memcpy(entry->name, name, length);
	entry->name[length] = '\0';
	if (entry->pid != pid)
		entry->process = 0;
	trace_publish(entry->pid, pid);
}

void trace_name_save_process(int32_t pid, int32_t process)
{
	if (trace_names.count && entry_for(pid)->pid == pid)
		entry_for(pid)->process = process;
}

const char *trace_name_of(int32_t pid)
{
	const struct trace_name *entry = trace_names.count ? entry_for(pid) : NULL;

	if (!pid)
		return "<idle>";
	return entry && trace_acquire(entry->pid) == pid ? entry->name : TRACE_NAME_UNKNOWN;
}

int32_t trace_process_of(int32_t pid)
{
	return trace_names.count && entry_for(pid)->pid == pid ? entry_for(pid)->process : 0;
}

void trace_names_show(struct trace_text *text)
{
	for (size_t i = 0; i < trace_names.count; i++) {
		const struct trace_name *entry = &trace_names.entries[i];

		if (!trace_acquire(entry->pid) || !trace_strcmp(entry->name, TRACE_NAME_UNKNOWN))
			continue;
		trace_printf(text, "%d ", entry->pid);
		trace_put_escaped(text, entry->name, TRACE_NAME_SIZE);
		trace_putc(text, '\n');
	}
}
