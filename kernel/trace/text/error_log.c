/* `error_log`: each refused command, with its cause and a caret under the place. */
#include "../render.h"
#include <trace/print.h>

#define COMMAND_LABEL "  Command: "
#define COMMAND_SHOWN_MAX 4096

struct refusal {
	uint64_t time;
	const char *where;
	const char *cause;
	struct trace_span command;
	const char *at;
};

static void show_refusal(struct trace_text *text, const void *argument)
{
	const struct refusal *refusal = argument;
	ptrdiff_t column = sizeof(COMMAND_LABEL) - 1;

	trace_putc(text, '[');
	trace_put_seconds(text, refusal->time);
	trace_printf(text, "] %s: error: %s\n" COMMAND_LABEL, refusal->where, refusal->cause);
	/* One line, and one column for each character, so that the caret lines up. */
	for (const char *at = refusal->command.at; at < refusal->command.end; at++) {
		bool continues_utf8 = (*at & 0xc0) == 0x80;

		trace_putc(text, (unsigned char)*at < ' ' ? ' ' : *at);
		column += at < refusal->at && !continues_utf8;
	}
	trace_putc(text, '\n');
	trace_pad(text, ' ', column + (refusal->at > refusal->command.end));
	trace_puts(text, "^\n");
}

void trace_error_log_add(struct trace_error_log *log, const char *where, struct trace_span command,
			 const struct trace_error *error)
{
	struct refusal refusal = {
		.time = trace_port_clock(),
		.where = error->where ? error->where : where,
		.cause = error->cause,
		.command = trace_trim(error->command.at ? error->command : command),
	};
	char *entry;

	refusal.at = error->at ? error->at : refusal.command.at;
	if (refusal.at - refusal.command.at > COMMAND_SHOWN_MAX)
		refusal.command.at = refusal.at - COMMAND_SHOWN_MAX / 2;
	if (refusal.command.end - refusal.command.at > COMMAND_SHOWN_MAX)
		refusal.command.end = refusal.command.at + COMMAND_SHOWN_MAX;

	entry = trace_render(show_refusal, &refusal);
	if (!entry)
		return;
	trace_port_free(log->entries[log->next]);
	log->entries[log->next] = entry;
	log->next = (log->next + 1) % TRACE_ERROR_LOG_ENTRIES;
}

void trace_error_log_show(struct trace_text *text, const struct trace_error_log *log)
{
	for (unsigned i = 0; i < TRACE_ERROR_LOG_ENTRIES; i++) {
		const char *entry = log->entries[(log->next + i) % TRACE_ERROR_LOG_ENTRIES];

		if (entry)
			trace_puts(text, entry);
	}
}

void trace_error_log_clear(struct trace_error_log *log)
{
	for (unsigned i = 0; i < TRACE_ERROR_LOG_ENTRIES; i++) {
		trace_port_free(log->entries[i]);
		log->entries[i] = NULL;
	}
}
