/* The files that describe records to tools: `format`, `header_page` and `header_event`. */
#include "../render.h"
#include <trace/instance.h>
#include <trace/print_macros.h>

static void show_field(struct trace_text *text, const struct trace_field *field)
{
	const char *brackets = trace_strcmp(field->type, "cpumask_t") ? "[]" : "";

	if (field->kind == TRACE_FIELD_DYNAMIC)
		trace_printf(text, "\tfield:__data_loc %s%s %s", field->type, brackets,
			     field->name);
	else if (field->kind == TRACE_FIELD_RELATIVE)
		trace_printf(text, "\tfield:__rel_loc %s %s%s", field->type, field->name, brackets);
	else
		trace_printf(text, "\tfield:%s %s", field->type, field->name);
	if (field->kind == TRACE_FIELD_ARRAY)
		trace_printf(text, "[%.0u]", field->count);
	trace_printf(text, ";\toffset:%u;\tsize:%u;\tsigned:%d;\n", field->offset, field->size,
		     field->is_signed);
}

static bool skip_c_only_piece(struct trace_span *cursor)
{
	static const char *const pieces[] = { TRACE_C_ONLY_PIECES };

	for (size_t i = 0; i < TRACE_COUNT(pieces); i++) {
		if (trace_take(cursor, pieces[i]))
			return true;
	}
	return false;
}

/* Copies a conversion's flags and width, and drops an l, z or t, which means int here. */
static void show_as_int(struct trace_text *text, struct trace_span *cursor)
{
	/* Flags, widths and precisions, and a second "%", all sort before the letters. */
	while (!trace_span_empty(*cursor) && *cursor->at < 'A' && *cursor->at != '"') {
		trace_putc(text, *cursor->at);
		if (*cursor->at++ == '%')
			return;
	}
	if (trace_take(cursor, "ll"))
		trace_puts(text, "ll");
	else if (!trace_take(cursor, "l") && !trace_take(cursor, "z"))
		trace_take(cursor, "t");
}

/* For a 32-bit kernel. Tools would print a negative "%ld" unsigned, so it becomes "%d". */
static void show_format_string_with_ints(struct trace_text *text, struct trace_span *cursor)
{
	bool quoted = false, escaped = false;

	while (!trace_span_empty(*cursor) && (quoted || *cursor->at != ',')) {
		char letter = *cursor->at++;

		trace_putc(text, letter);
		if (letter == '%')
			show_as_int(text, cursor);
		quoted ^= letter == '"' && !escaped;
		escaped = letter == '\\' && !escaped;
	}
}

static void show_print_format(struct trace_text *text, const char *format)
{
	struct trace_span cursor = trace_span_of(format);

	if (sizeof(long) == sizeof(int))
		show_format_string_with_ints(text, &cursor);
	while (!trace_span_empty(cursor)) {
		if (!skip_c_only_piece(&cursor))
			trace_putc(text, *cursor.at++);
	}
}

void trace_event_show_format(struct trace_text *text, const struct trace_event *event)
{
	trace_printf(text, "name: %s\nID: %u\nformat:\n", event->name, event->id);
	for (size_t i = 0; i < TRACE_COUNT(trace_common_fields); i++)
		show_field(text, &trace_common_fields[i]);
	trace_putc(text, '\n');
	for (size_t i = 0; i < event->class->field_count; i++)
		show_field(text, &event->class->fields[i]);
	trace_puts(text, "\nprint fmt: ");
	show_print_format(text, event->class->print_format);
	trace_putc(text, '\n');
}

static void show_format(struct trace_text *text, const void *event)
{
	trace_event_show_format(text, event);
}

int trace_event_keep_format(struct trace_event *event)
{
	if (!event->format)
		event->format = trace_render(show_format, event);
	return event->format ? 0 : -TRACE_ENOMEM;
}

void trace_show_page_layout(struct trace_text *text, uint32_t page_size)
{
	trace_printf(text,
		     "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
		     "\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n"
		     "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
		     "\tfield: char data;\toffset:16;\tsize:%zu;\tsigned:0;\n",
		     page_size - sizeof(struct ring_page_header));
}

void trace_show_record_layout(struct trace_text *text)
{
	trace_puts(text, "# compressed entry header\n"
			 "\ttype_len    :    5 bits\n"
			 "\ttime_delta  :   27 bits\n"
			 "\tarray       :   32 bits\n"
			 "\n"
			 "\tpadding     : type == 29\n"
			 "\ttime_extend : type == 30\n"
			 "\ttime_stamp : type == 31\n"
			 "\tdata max type_len  == 28\n");
}
