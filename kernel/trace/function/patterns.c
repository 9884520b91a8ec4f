/* What is written to set_ftrace_filter and its relatives. Their own text can be written back. */
#include "internal.h"

/* One word of a write: [!]PATTERN[:COMMAND]. */
struct word {
	bool remove;
	struct ftrace_pattern pattern;
	bool has_command;
	struct trace_span command;
};

static bool is_module(struct trace_span name)
{
	trace_for_each(table, ftrace_tables) {
		ftrace_name(table, table->functions);
		if (table->module && trace_span_is(name, table->module))
			return true;
	}
	return false;
}

/* A listing has " [MODULE]" after a module's function. */
static bool take_listed_module(struct trace_span *text, struct trace_span *word,
			       struct ftrace_pattern *pattern)
{
	struct trace_span rest = *text, next;

	if (!trace_take_word(&rest, &next) || !trace_take(&next, "[") ||
	    !trace_take_until(&next, ']', &pattern->module) || !is_module(pattern->module))
		return false;
	*word = next;
	*text = rest;
	return true;
}

static bool take_next(struct trace_span *text, struct word *word)
{
	struct trace_error ignored = { 0 };
	struct ftrace_pattern *pattern = &word->pattern;
	struct trace_span rest;

	*word = (struct word){ 0 };
	while (trace_skip_space(text), trace_take(text, "#"))
		trace_take_item(text, '\n');
	if (!trace_take_word(text, &rest))
		return false;
	word->remove = trace_take(&rest, "!");
	if (!trace_take_until(&rest, ':', &pattern->name)) {
		pattern->name = rest;
		pattern->by_module = take_listed_module(text, &rest, pattern);
		word->has_command = pattern->by_module && trace_take(&rest, ":");
	} else if (trace_take(&rest, "mod:")) {
		pattern->by_module = true;
		pattern->other_modules = trace_take(&rest, "!");
		pattern->module = rest;
	} else {
		word->has_command = true;
	}
	word->command = rest;
	if (trace_span_empty(pattern->name) && !pattern->by_module)
		pattern->number = UINT64_MAX;
	else if (trace_parse_number(pattern->name, 10, &pattern->number, &ignored))
		pattern->number = 0;
	return true;
}

/* Commands first, since each makes a set of its own from the marks. */
static int gather_commands(struct trace_instance *instance, struct trace_span text,
			   struct trace_error *error)
{
	struct word word;
	int err = 0;

	while (!err && take_next(&text, &word)) {
		if (word.has_command && !instance)
			err = trace_refuse(error, word.command.at,
					   "Only set_ftrace_filter takes commands");
		else if (word.has_command)
			err = ftrace_command_gather(instance, &word.pattern, word.remove,
						    word.command, error);
	}
	return err;
}

/* `changes` is set if there is any pattern. */
static int mark_patterns(struct trace_span text, bool *changes, struct trace_error *error)
{
	struct word word;

	while (take_next(&text, &word)) {
		*changes |= !word.has_command;
		if (!word.has_command && !ftrace_mark(&word.pattern, !word.remove))
			return trace_refuse(error, word.pattern.name.at, FTRACE_NO_MATCH);
	}
	return 0;
}

int ftrace_set_write(struct ftrace_set **set, bool replace, struct trace_instance *commanded,
		     struct trace_span text, struct trace_error *error)
{
	struct ftrace_set *old = *set, *new = NULL;
	int err = gather_commands(commanded, text, error);
	bool changes = replace && old;

	ftrace_mark_set(replace ? NULL : old);
	err = err ?: mark_patterns(text, &changes, error);
	if (!err && changes)
		err = ftrace_set_create(&new);
	err = ftrace_commands_finish(err);
	if (err || !changes) {
		ftrace_set_free(new);
		return err;
	}
	trace_publish(*set, new);
	ftrace_settings_changed();
	ftrace_update();
	ftrace_set_free(old);
	return 0;
}
