/* The layout of a histogram's entries, and the memory that holds them. */
#include "hist.h"

static void lay_out_key(struct hist *hist)
{
	bool has_name = false;

	for (unsigned i = 0; i < hist->key_count; i++) {
		hist->keys[i].offset = hist->key_words;
		hist->key_words += hist_term_words(hist->keys[i].term);
		has_name |= hist->keys[i].term->modifier == HIST_EXECNAME;
	}
	hist->start_words = hist->key_words + (has_name ? HIST_WORDS(TRACE_NAME_SIZE) : 0);
	hist->lookup_words = hist->start_words;
	for (unsigned i = 0; i < hist->reference_count; i++) {
		if (hist->lookup_words < hist->references[i].owner->key_words)
			hist->lookup_words = hist->references[i].owner->key_words;
	}
}

static void lay_out(struct hist *hist)
{
	const struct hist_term *key = hist->keys[0].term;
	unsigned offset;

	lay_out_key(hist);
	offset = hist->start_words;
	for (unsigned i = 0; i < hist->value_count; i++)
		hist->values[i].offset = offset++;
	for (unsigned i = 0; i < hist->variable_count; i++)
		hist->variables[i].offset = offset++;
	for (struct hist_action *action = hist->actions;
	     action < hist->actions + hist->action_count; action++) {
		if (action->tracked_words)
			action->offset = offset++;
		if (hist->most_parameters < action->parameter_count)
			hist->most_parameters = action->parameter_count;
	}
	hist->entry_words = offset;

	/* One word of key and the hitcount. */
	if (offset == 2 && !hist->action_count && key->op == HIST_FIELD &&
	    key->type.shape == HIST_NUMBER && key->modifier != HIST_LOG2 &&
	    key->modifier != HIST_BUCKETS)
		hist->counted = key->field;
}

static void free_data(struct hist_data *data)
{
	if (!data)
		return;
	for (unsigned i = 0; i < HIST_VARIABLES_MAX; i++)
		hist_pool_free(&data->contents[i]);
	for (unsigned i = 0; i < HIST_ACTIONS_MAX; i++)
		hist_pool_free(&data->tracked[i]);
	hist_table_free(&data->table);
	trace_port_free(data);
}

static struct hist_data *new_data(const struct hist *hist)
{
	struct hist_data *data = trace_port_alloc(sizeof(*data));
	bool whole = data &&
		     hist_table_init(&data->table, hist->size, hist->key_words, hist->entry_words);

	for (unsigned i = 0; whole && i < hist->variable_count; i++)
		whole = hist_pool_init(&data->contents[i], hist->size,
				       hist_term_words(hist->variables[i].term));
	/* A tracked value for each entry, and one for the snapshot. */
	for (unsigned i = 0; whole && i < hist->action_count; i++) {
		if (hist->actions[i].tracked_words)
			whole = hist_pool_init(&data->tracked[i], hist->size + 1,
					       hist->actions[i].tracked_words);
	}
	if (whole)
		return data;
	free_data(data);
	return NULL;
}

static const struct hist *find_namesake(const struct hist *hist)
{
	if (trace_span_empty(hist->name))
		return NULL;
	trace_for_each(instance, trace_instances) {
		trace_for_each(event, trace_events) {
			hist_for_each(other, trace_binding_of(instance, event)) {
				if (trace_spans_equal(other->name, hist->name))
					return other;
			}
		}
	}
	return NULL;
}

static bool stored_alike(const struct hist_term *a, const struct hist_term *b)
{
	return a->type.shape == b->type.shape && hist_term_words(a) == hist_term_words(b);
}

/* Equal definitions are not enough, since each event has its own fields. */
static bool can_share(const struct hist *a, const struct hist *b)
{
	if (trace_strcmp(a->identity, b->identity))
		return false;
	for (unsigned i = 0; i < a->key_count; i++) {
		if (!stored_alike(a->keys[i].term, b->keys[i].term))
			return false;
	}
	for (unsigned i = 0; i < a->variable_count; i++) {
		if (!stored_alike(a->variables[i].term, b->variables[i].term))
			return false;
	}
	for (unsigned i = 0; i < a->action_count; i++) {
		const struct hist_term *x = a->actions[i].parameters, *y = b->actions[i].parameters;

		for (; x; x = x->next, y = y->next) {
			if (!stored_alike(x, y))
				return false;
		}
	}
	return true;
}

int hist_open_store(struct hist *hist, struct trace_error *error)
{
	const struct hist *namesake = find_namesake(hist);

	lay_out(hist);
	if (namesake && !can_share(hist, namesake))
		return trace_refuse(error, hist->name.at,
				    "Named hist trigger doesn't match existing named trigger "
				    "(includes variables)");
	hist->store = namesake ? namesake->store : trace_port_alloc(sizeof(*hist->store));
	if (!hist->store)
		return -TRACE_ENOMEM;
	hist->store->users++;
	if (namesake)
		hist->size = namesake->size;
	else
		hist->store->data = new_data(hist);
	return hist->store->data ? 0 : -TRACE_ENOMEM;
}

int hist_clear(struct hist *hist)
{
	struct hist_data *old = hist->store->data, *fresh = new_data(hist);

	if (!fresh)
		return -TRACE_ENOMEM;
	trace_publish(hist->store->data, fresh);
	trace_port_wait_for_probes();
	free_data(old);
	return 0;
}

void hist_close_store(struct hist *hist)
{
	if (!hist->store || --hist->store->users)
		return;
	free_data(hist->store->data);
	trace_port_free(hist->store);
}
