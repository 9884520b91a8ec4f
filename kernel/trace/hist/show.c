/* The `hist` file, column for column as Linux prints it. */
#include "hist.h"

#define KEY_STRING_WIDTH 50
#define SAVED_STRING_WIDTH 32
#define SYMBOL_WIDTH 45
#define SYMBOL_OFFSET_WIDTH 55
#define SYSCALL_WIDTH 30
#define NUMBER_WIDTH 10
#define GRAPH_WIDTH 20
#define WHOLE_IN_HUNDREDTHS 10000 /* of one per cent */

typedef unsigned long long ull;

/* What .percent and .graph measure a value against. */
struct scale {
	uint64_t total, greatest;
};

static void pad_from(struct trace_text *text, size_t start, ptrdiff_t width)
{
	trace_pad(text, ' ', width - (ptrdiff_t)(text->length - start));
}

static void show_string(struct trace_text *text, const void *string, size_t limit, int width)
{
	size_t start = text->length;

	trace_put_escaped(text, string, limit);
	pad_from(text, start, width);
}

static void show_stack(struct trace_text *text, const uint64_t *stack)
{
	trace_putc(text, '\n');
	for (size_t i = 0, depth = hist_stack_depth(stack); i < depth; i++)
		trace_printf(text, "         %pS\n", (void *)hist_stack_frame(stack, i));
}

static void show_symbol(struct trace_text *text, uint64_t address, bool with_offset)
{
	size_t start;

	trace_printf(text, "[%llx] ", (ull)address);
	start = text->length;
	trace_printf(text, with_offset ? "%pS" : "%ps", (void *)(uintptr_t)address);
	pad_from(text, start, with_offset ? SYMBOL_OFFSET_WIDTH : SYMBOL_WIDTH);
}

static void show_syscall(struct trace_text *text, uint64_t number)
{
	const char *name = trace_port_syscall_name((long)number);
	size_t start = text->length;

	trace_printf(text, "%s%s", name ? "sys_" : "", name ? name : "unknown_syscall");
	pad_from(text, start, SYSCALL_WIDTH);
	trace_printf(text, "[%3llu]", (ull)number);
}

static void show_number_key(struct trace_text *text, const struct hist_term *term, ull number,
			    const void *task_name)
{
	switch (term->modifier) {
	case HIST_HEX:
		trace_printf(text, "%llx", number);
		break;
	case HIST_SYM:
	case HIST_SYM_OFFSET:
		show_symbol(text, number, term->modifier == HIST_SYM_OFFSET);
		break;
	case HIST_EXECNAME:
		show_string(text, number ? task_name : "<idle>", TRACE_NAME_SIZE, TRACE_NAME_SIZE);
		trace_printf(text, "[%10llu]", number);
		break;
	case HIST_SYSCALL:
		show_syscall(text, number);
		break;
	case HIST_LOG2:
		trace_printf(text, "~ 2^%-2llu", number);
		break;
	case HIST_BUCKETS:
		trace_printf(text, "~ %llu-%llu", number, number + term->number - 1);
		break;
	default:
		trace_printf(text, "%*llu", NUMBER_WIDTH, number);
	}
}

static void show_key(struct trace_text *text, const struct hist *hist, const uint64_t *entry)
{
	bool has_lines = false;

	trace_puts(text, "{ ");
	for (unsigned i = 0; i < hist->key_count; i++) {
		const struct hist_term *term = hist->keys[i].term;
		const uint64_t *words = entry + hist->keys[i].offset;

		trace_printf(text, "%s%.*s", i ? ", " : "", HIST_SPAN(term->name));
		if (term->type.shape == HIST_STACK) {
			trace_puts(text, term->op == HIST_FIELD ? ".stacktrace:" : ":");
			show_stack(text, words);
			has_lines = true;
			continue;
		}
		trace_puts(text, ": ");
		if (term->type.shape == HIST_STRING)
			show_string(text, words, term->type.size, KEY_STRING_WIDTH);
		else
			show_number_key(text, term, *words, entry + hist->key_words);
	}
	trace_puts(text, has_lines ? "}" : " }");
}

/* part * steps / whole, giving up low bits rather than overflowing. */
static unsigned share(uint64_t part, uint64_t whole, unsigned steps)
{
	while (part > UINT64_MAX / steps) {
		part /= 2;
		whole /= 2;
	}
	if (!whole)
		return 0;
	return part < whole ? (unsigned)(part * steps / whole) : steps;
}

static void show_value(struct trace_text *text, const struct hist_term *term, uint64_t value,
		       const struct scale *scale)
{
	unsigned part;

	trace_printf(text, " %.*s", HIST_SPAN(term->name));
	if (term->modifier == HIST_PERCENT) {
		part = share(value, scale->total, WHOLE_IN_HUNDREDTHS);
		trace_printf(text, " (%%): %3u.%02u", part / 100, part % 100);
	} else if (term->modifier == HIST_GRAPH) {
		part = share(value, scale->greatest, GRAPH_WIDTH);
		trace_puts(text, ": ");
		trace_pad(text, '#', part);
		trace_pad(text, ' ', GRAPH_WIDTH - part);
	} else {
		trace_printf(text, term->modifier == HIST_HEX ? ": %10llx" : ": %10llu",
			     (ull)value);
	}
}

static void show_tracked(struct trace_text *text, const struct hist_action *action,
			 const uint64_t *tracked)
{
	trace_printf(text, "\n\t%s: %10llu", action->handler == HIST_ONMAX ? "max" : "changed",
		     (ull)*tracked++);
	if (action->kind != HIST_SAVE)
		return;
	trace_for_each(term, action->parameters) {
		trace_printf(text, "  %.*s: ", HIST_SPAN(term->name));
		if (term->type.shape == HIST_STRING)
			show_string(text, tracked, term->type.size, SAVED_STRING_WIDTH);
		else if (term->type.shape == HIST_STACK)
			show_stack(text, tracked);
		else
			trace_printf(text, "%*llu", NUMBER_WIDTH, (unsigned long long)*tracked);
		tracked += hist_term_words(term);
	}
}

/* `tracked` has room for the largest tracked value, with its saved fields. */
static void show_row(struct trace_text *text, const struct hist *hist, const struct hist_row *row,
		     const struct scale *scales, uint64_t *tracked)
{
	show_key(text, hist, row->entry);
	for (unsigned i = hist->hides_hitcount; i < hist->value_count; i++) {
		trace_pad(text, ' ', i > 0);
		show_value(text, hist->values[i].term, row->values[i], &scales[i]);
	}
	for (unsigned i = 0; i < hist->action_count; i++) {
		const struct hist_action *action = &hist->actions[i];

		if (action->handler == HIST_ONMATCH || action->kind == HIST_SNAPSHOT)
			continue;
		hist_pool_read(&hist->store->data->tracked[i], row->entry + action->offset, tracked,
			       action->tracked_words);
		show_tracked(text, action, tracked);
	}
	trace_putc(text, '\n');
}

static void show_snapshot(struct trace_text *text, const struct hist *hist, uint64_t *tracked)
{
	const struct hist_data *data = hist->store->data;

	for (unsigned i = 0; i < hist->action_count; i++) {
		const struct hist_action *action = &hist->actions[i];

		if (action->kind != HIST_SNAPSHOT ||
		    !hist_pool_read(&data->tracked[i], &data->snapshot_tracked, tracked,
				    action->tracked_words))
			continue;
		trace_printf(
			text,
			"\nSnapshot taken (see tracing/snapshot).  Details:\n"
			"\ttriggering value { %s(%.*s) }: %10llu\ttriggered by event with key: ",
			action->handler == HIST_ONMAX ? "onmax" : "onchange",
			HIST_SPAN(action->argument), (ull)tracked[0]);
		show_key(text, hist, (const uint64_t *)(uintptr_t)tracked[1]);
		trace_putc(text, '\n');
	}
}

static void show_rows(struct trace_text *text, const struct hist *hist, const struct hist_row *rows,
		      size_t count, uint64_t *tracked)
{
	struct scale scales[HIST_VALUES_MAX] = { 0 };

	for (const struct hist_row *row = rows; row < rows + count; row++) {
		for (unsigned i = 0; i < hist->value_count; i++) {
			scales[i].total += row->values[i];
			if (scales[i].greatest < row->values[i])
				scales[i].greatest = row->values[i];
		}
	}
	trace_puts(text, "# event histogram\n#\n# trigger info: ");
	hist_show_trigger(text, &hist->trigger);
	trace_puts(text, "#\n\n");
	for (size_t i = 0; i < count; i++)
		show_row(text, hist, &rows[i], scales, tracked);
	show_snapshot(text, hist, tracked);
	trace_printf(text, "\nTotals:\n    Hits: %llu\n    Entries: %llu\n    Dropped: %llu\n",
		     (ull)scales[0].total, (ull)count,
		     (ull)trace_load(hist->store->data->table.dropped));
	if (trace_load(hist->store->data->cut_off))
		trace_printf(text, "    Synthetic events cut off: %llu\n",
			     (ull)trace_load(hist->store->data->cut_off));
}

static int show(struct trace_text *text, const struct hist *hist)
{
	size_t count, tracked_words = 1;
	struct hist_row *rows = hist_read_rows(hist, &count);
	uint64_t *tracked;
	int err = -TRACE_ENOMEM;

	for (unsigned i = 0; i < hist->action_count; i++) {
		if (tracked_words < hist->actions[i].tracked_words)
			tracked_words = hist->actions[i].tracked_words;
	}
	tracked = trace_port_alloc(tracked_words * sizeof(*tracked));
	if (rows && tracked) {
		show_rows(text, hist, rows, count, tracked);
		err = 0;
	}
	trace_port_free(tracked);
	trace_port_free(rows);
	return err;
}

int trace_hist_show(struct trace_text *text, const struct trace_binding *binding)
{
	const char *separator = "";

	if (!binding)
		return -TRACE_ENOENT;
	hist_for_each(hist, binding) {
		int err;

		trace_puts(text, separator);
		separator = "\n\n";
		err = show(text, hist);
		if (err)
			return err;
	}
	return 0;
}
