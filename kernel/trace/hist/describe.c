/* A histogram's definition as text. Written back, it names the same histogram. */
#include "hist.h"

static void show_term(struct trace_text *text, const struct hist_term *term)
{
	switch (term->op) {
	case HIST_CONSTANT:
		trace_printf(text, "%llu", (unsigned long long)term->number);
		break;
	case HIST_NEGATE:
		trace_puts(text, "-(");
		show_term(text, term->left);
		trace_putc(text, ')');
		break;
	case HIST_ARITHMETIC:
		show_term(text, term->left);
		trace_putc(text, term->sign);
		show_term(text, term->right);
		break;
	case HIST_VARIABLE:
	case HIST_LOCAL:
	case HIST_REFERENCE:
		trace_printf(text, "%.*s", HIST_SPAN(term->text));
		break;
	default:
		trace_printf(text, "%.*s", HIST_SPAN(term->name));
		if (term->modifier)
			trace_printf(text, "%.*s", HIST_SPAN(term->suffix));
	}
}

static void show_columns(struct trace_text *text, const char *clause,
			 const struct hist_column *columns, unsigned count)
{
	for (unsigned i = 0; i < count; i++) {
		trace_puts(text, i ? "," : clause);
		show_term(text, columns[i].term);
	}
}

void hist_show_keys(struct trace_text *text, const struct hist *hist)
{
	show_columns(text, ":keys=", hist->keys, hist->key_count);
}

static void show_table(struct trace_text *text, const struct hist *hist, unsigned first_value)
{
	trace_puts(text, "hist");
	if (!trace_span_empty(hist->name))
		trace_printf(text, ":name=%.*s", HIST_SPAN(hist->name));
	hist_show_keys(text, hist);
	show_columns(text, ":vals=", hist->values + first_value, hist->value_count - first_value);
	for (unsigned i = 0; i < hist->variable_count; i++) {
		trace_printf(text, "%c%.*s=", i ? ',' : ':', HIST_SPAN(hist->variables[i].name));
		show_term(text, hist->variables[i].term);
	}
	for (unsigned i = 0; i < hist->sort_count; i++) {
		trace_puts(text, i ? "," : ":sort=");
		show_term(text, hist->sorts[i].column->term);
		if (hist->sorts[i].descending)
			trace_puts(text, ".descending");
	}
}

static void show_actions(struct trace_text *text, const struct hist *hist)
{
	for (unsigned i = 0; i < hist->action_count; i++) {
		struct trace_span rest = hist->actions[i].text, word;

		trace_putc(text, ':');
		while (trace_take_word(&rest, &word))
			trace_put(text, word.at, trace_span_length(word));
	}
}

void hist_show_identity(struct trace_text *text, const void *hist)
{
	show_table(text, hist, 0);
	show_actions(text, hist);
}

void hist_show_trigger(struct trace_text *text, const struct trace_trigger *trigger)
{
	const struct hist *hist = hist_of(trigger);

	show_table(text, hist, hist->hides_hitcount);
	trace_printf(text, ":size=%u", hist->size);
	if (hist->uses_clock)
		trace_printf(text, ":clock=%s", hist->clock->name);
	if (hist->hides_hitcount)
		trace_puts(text, ":nohitcount");
	show_actions(text, hist);
	trace_trigger_show_filter(text, trigger);
	trace_puts(text, trace_load(hist->paused) ? " [paused]\n" : " [active]\n");
}
