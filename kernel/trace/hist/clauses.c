/* A histogram's clauses. Where Linux logs a cause, the words and the position are the same. */
#include "hist.h"

/* The clauses that can be parsed only once all the variables are known. */
struct lists {
	struct trace_span keys, values, sort;
	const char *sort_clause;
};

static int parse_size(struct hist *hist, struct trace_span text, struct trace_error *error)
{
	uint64_t size;

	if (trace_parse_number(text, 0, &size, error) || size <= HIST_SIZE_MIN / 2 ||
	    size > HIST_SIZE_MAX)
		return trace_refuse(error, text.at, "Size must round up to between 128 and 131072");
	for (hist->size = HIST_SIZE_MIN; hist->size < size;)
		hist->size *= 2;
	return 0;
}

static int parse_clock(struct hist *hist, struct trace_span name, struct trace_error *error)
{
	for (const struct trace_clock *const *clock = trace_clocks; *clock; clock++) {
		if (trace_span_is(name, (*clock)->name)) {
			hist->clock = *clock;
			return 0;
		}
	}
	return trace_refuse(error, name.at, "Couldn't set trace_clock");
}

/* NAME=EXPRESSION[,NAME=EXPRESSION]... */
static int declare_variables(struct hist *hist, struct trace_span clause, struct trace_error *error)
{
	while (!trace_span_empty(clause)) {
		struct trace_span definition = trace_take_item(&clause, ',');
		struct trace_span name = trace_trim(trace_take_item(&definition, '='));
		struct hist_term *term;

		if (!trace_span_is_name(name) || trace_span_empty(definition))
			return trace_refuse(error, name.at, "Malformed assignment");
		if (hist_find_variable(hist, name))
			return trace_refuse(error, name.at, "Variable already defined");
		if (hist->variable_count == HIST_VARIABLES_MAX)
			return trace_refuse(error, name.at, "Too many variables defined");
		term = hist_new_term(hist, definition);
		if (!term)
			return -TRACE_ENOMEM;
		hist->variables[hist->variable_count++] = (struct hist_variable){ name, term, 0 };
	}
	return 0;
}

static int parse_assignment(struct hist *hist, struct trace_span clause, struct lists *lists,
			    struct trace_error *error)
{
	struct trace_span value = clause, name;

	if (!trace_take_until(&value, '=', &name))
		return trace_refuse(error, clause.at, "Unknown attribute or action");
	if (trace_span_empty(value))
		return trace_refuse(error, clause.at, "Empty assignment");
	if (trace_span_is(name, "keys") || trace_span_is(name, "key")) {
		lists->keys = value;
	} else if (trace_span_is(name, "vals") || trace_span_is(name, "val") ||
		   trace_span_is(name, "values")) {
		lists->values = value;
	} else if (trace_span_is(name, "sort")) {
		lists->sort = value;
		lists->sort_clause = clause.at;
	} else if (trace_span_is(name, "name")) {
		hist->name = value;
	} else if (trace_span_is(name, "size")) {
		return parse_size(hist, value, error);
	} else if (trace_span_is(name, "clock")) {
		return parse_clock(hist, value, error);
	} else {
		return declare_variables(hist, clause, error);
	}
	return 0;
}

static int parse_clause(struct hist *hist, struct trace_span clause, struct lists *lists,
			struct hist_request *request, struct trace_error *error)
{
	if (trace_span_is(clause, "pause"))
		request->pause = true;
	else if (trace_span_is(clause, "cont") || trace_span_is(clause, "continue"))
		request->resume = true;
	else if (trace_span_is(clause, "clear"))
		request->clear = true;
	else if (trace_span_is(clause, "nohitcount") || trace_span_is(clause, "NOHC"))
		hist->hides_hitcount = true;
	else if (!hist_is_action(clause))
		return parse_assignment(hist, clause, lists, error);
	else if (hist->action_count == HIST_ACTIONS_MAX)
		return trace_refuse(error, clause.at, "Too many actions (8 max)");
	else
		hist->actions[hist->action_count++].text = clause;
	return 0;
}

static int add_column(struct hist *hist, struct hist_column *column, struct trace_span text,
		      enum hist_role role, struct trace_error *error)
{
	column->term = hist_new_term(hist, text);
	return hist_parse_term(hist, column->term, role, error);
}

/* Takes the next of a list. A comma at its end is followed by an empty item. */
static bool take_listed(struct trace_span *list, struct trace_span *item)
{
	if (!list->at)
		return false;
	if (!trace_take_until(list, ',', item)) {
		*item = *list;
		list->at = NULL;
	}
	*item = trace_trim(*item);
	return true;
}

static int parse_keys(struct hist *hist, struct trace_span list, struct trace_error *error)
{
	struct trace_span item;
	int err = 0;

	if (!list.at)
		return trace_refuse(error, NULL, "A histogram needs keys=");
	while (!err && take_listed(&list, &item)) {
		if (hist->key_count == HIST_KEYS_MAX)
			return trace_refuse(error, item.at, "Too many keys (3 max)");
		err = add_column(hist, &hist->keys[hist->key_count++], item, HIST_AS_KEY, error);
	}
	return err;
}

static int parse_values(struct hist *hist, struct trace_span list, struct trace_error *error)
{
	struct trace_span item = trace_span_of("hitcount");
	struct hist_term *hitcount = hist_new_term(hist, item);
	int err = 0;

	if (!hitcount)
		return -TRACE_ENOMEM;
	hitcount->op = HIST_HITCOUNT;
	hitcount->type.size = sizeof(uint64_t);
	hist->values[hist->value_count++].term = hitcount;
	while (!err && take_listed(&list, &item)) {
		if (trace_span_is(item, "hitcount"))
			continue;
		if (hist->value_count == HIST_VALUES_MAX)
			return trace_refuse(error, item.at,
					    "Too many values (2 max, and hitcount)");
		err = add_column(hist, &hist->values[hist->value_count++], item, HIST_AS_VALUE,
				 error);
	}
	if (!err && hist->hides_hitcount && hist->value_count == 1)
		return trace_fail(error, TRACE_ENOENT, NULL,
				  "Non-hitcount value is required for 'nohitcount'");
	return err;
}

static const struct hist_column *find_column(const struct hist_column *columns, unsigned count,
					     struct trace_span name)
{
	for (unsigned i = 0; i < count; i++) {
		const struct hist_term *term = columns[i].term;

		if (trace_spans_equal(name, term->name) || trace_spans_equal(name, term->text))
			return &columns[i];
	}
	return NULL;
}

static const struct hist_column *find_sorted(const struct hist *hist, struct trace_span name)
{
	const struct hist_column *column = find_column(hist->values, hist->value_count, name);

	return column ? column : find_column(hist->keys, hist->key_count, name);
}

/* A column may be named with its own modifier, as the `trigger` file shows it. */
static int parse_sort_key(struct hist *hist, struct trace_span item, struct trace_error *error)
{
	struct hist_sort *sort = &hist->sorts[hist->sort_count++];
	struct trace_span modifier;

	sort->descending = trace_take_suffix(&item, ".descending");
	if (!sort->descending)
		trace_take_suffix(&item, ".ascending");
	sort->column = find_sorted(hist, item);
	if (sort->column)
		return 0;
	modifier = item;
	if (find_sorted(hist, trace_take_item(&modifier, '.')))
		return trace_refuse(error, modifier.at, "Invalid sort modifier");
	return trace_refuse(error, item.at, "Sort field must be a key or a val");
}

static int parse_sort(struct hist *hist, struct lists *lists, struct trace_error *error)
{
	struct trace_span item;
	int err = 0;

	if (!lists->sort.at)
		hist->sorts[hist->sort_count++].column = &hist->values[0];
	while (!err && take_listed(&lists->sort, &item)) {
		if (trace_span_empty(item))
			return trace_refuse(error, lists->sort_clause, "Empty sort field");
		if (hist->sort_count == HIST_SORTS_MAX)
			return trace_refuse(error, lists->sort_clause,
					    "Too many sort fields (Max = 2)");
		err = parse_sort_key(hist, item, error);
	}
	return err;
}

int hist_parse(struct hist *hist, struct trace_span text, struct hist_request *request,
	       struct trace_error *error)
{
	struct lists lists = { 0 };
	int err = 0;

	hist->size = HIST_SIZE_DEFAULT;
	hist->clock = &trace_clock_global;
	if (!trace_take(&text, ":"))
		return trace_refuse(error, text.at, "Expected :keys=");
	while (!err && !trace_span_empty(text))
		err = parse_clause(hist, trace_trim(trace_take_item(&text, ':')), &lists, request,
				   error);
	for (unsigned i = 0; !err && i < hist->variable_count; i++)
		err = hist_parse_term(hist, hist->variables[i].term, HIST_AS_VARIABLE, error);
	if (!err)
		err = parse_keys(hist, lists.keys, error);
	if (!err)
		err = parse_values(hist, lists.values, error);
	for (unsigned i = 0; !err && i < hist->action_count; i++)
		err = hist_parse_action(hist, &hist->actions[i], error);
	return err ? err : parse_sort(hist, &lists, error);
}
