/* Sets of functions, and the patterns that choose them. A set is replaced whole when it changes. */
#include "../filter/glob.h"
#include "internal.h"

static struct ftrace_set *sets; /* control */

TRACE_NOTRACE uintptr_t *ftrace_set_find(const struct ftrace_set *set, uintptr_t entry)
{
	uintptr_t *first = (uintptr_t *)set->entries;

	for (size_t count = set->count; count > 1; count -= count / 2)
		first += first[count / 2] <= entry ? count / 2 : 0;
	return *first == entry && !trace_load(set->gone[first - set->entries]) ? first : NULL;
}

static bool module_matches(const struct ftrace_pattern *pattern, const char *module)
{
	return !pattern->by_module ||
	       (module && trace_glob_match(pattern->module, trace_span_of(module))) !=
		       pattern->other_modules;
}

static bool is_plain(char character)
{
	return trace_is_name_character(character) || character == '.';
}

static bool name_matches(struct trace_span glob, const char *name)
{
	/* Most names differ at once, which needs no measuring of them. */
	return trace_span_empty(glob) || ((*glob.at == *name || !is_plain(*glob.at)) &&
					  trace_glob_match(glob, trace_span_of(name)));
}

size_t ftrace_mark(const struct ftrace_pattern *pattern, bool mark)
{
	size_t number = 0, count = 0;

	ftrace_for_each(function, table) {
		const char *name = ftrace_name(table, function);

		if (pattern->number ? ++number == pattern->number
				    : name_matches(pattern->name, name) &&
					      module_matches(pattern, table->module)) {
			function->marked = mark;
			count++;
		}
	}
	return count;
}

void ftrace_mark_set(const struct ftrace_set *set)
{
	ftrace_for_each(function, table)
		function->marked = set && ftrace_set_find(set, function->entry);
}

/* Modules need not be in the order of their addresses. */
static struct ftrace_table *table_after(const struct ftrace_table *last)
{
	struct ftrace_table *next = NULL;

	trace_for_each(table, ftrace_tables) {
		uintptr_t start = table->functions->entry;

		if ((!last || start > last->functions->entry) &&
		    (!next || start < next->functions->entry))
			next = table;
	}
	return next;
}

int ftrace_set_create(struct ftrace_set **created)
{
	struct ftrace_set *set;
	size_t count = 0, size;

	ftrace_for_each(function, table)
		count += function->marked;
	size = sizeof(*set) + count * (sizeof(*set->entries) + sizeof(*set->gone));
	*created = set = count ? trace_port_alloc(size) : NULL;
	if (!set)
		return count ? -TRACE_ENOMEM : 0;
	set->gone = (bool *)&set->entries[count];
	for (struct ftrace_table *table = NULL; (table = table_after(table));) {
		for (size_t i = 0; i < table->count; i++) {
			if (table->functions[i].marked)
				set->entries[set->count++] = table->functions[i].entry;
		}
	}
	set->next = sets;
	sets = set;
	return 0;
}

void ftrace_set_free(struct ftrace_set *set)
{
	struct ftrace_set **link = &sets;

	if (!set)
		return;
	while (*link != set)
		link = &(*link)->next;
	*link = set->next;
	trace_port_free(set);
}

void ftrace_set_drop(struct ftrace_set *set, uintptr_t entry)
{
	uintptr_t *found = ftrace_set_find(set, entry);

	if (found)
		trace_store(set->gone[found - set->entries], true);
}

/* A filter that had only this module's functions then admits none, rather than all. */
void ftrace_sets_forget(const struct ftrace_table *table)
{
	trace_for_each(set, sets) {
		for (size_t i = 0; i < table->count; i++)
			ftrace_set_drop(set, table->functions[i].entry);
	}
}

void ftrace_set_show(struct trace_text *text, const struct ftrace_set *set)
{
	ftrace_for_each(function, table) {
		if (ftrace_set_find(set, function->entry)) {
			ftrace_show_function(text, table, function);
			trace_putc(text, '\n');
		}
	}
}
