/*
 * What a histogram does when its event fires. Context: probe, on any number of CPUs at once.
 *
 * Sums are atomic. Variables and tracked values are replaced whole, through their handles. So a
 * reader gets what one hit stored, an operand is consumed by exactly one reader, and a maximum and
 * the fields that were saved with it always belong together.
 */
#include "../record_internal.h"
#include "hist.h"
#include <trace/snapshot.h>

#define NANOSECONDS_PER_MICROSECOND 1000

/* Another histogram's variable, as one hit reads it. */
struct reading {
	struct hist_pool *pool;
	uint64_t *handle;
	uint64_t seen; /* the handle's value that `copy` belongs to */
	uint64_t *copy;
};

/* One hit's working state. Synthetic events nest these, so they are kept off the stack. */
struct frame {
	const struct hist *hist;
	const struct trace_hit *hit;
	struct hist_data *data;
	uint64_t *entry;
	uint64_t now;
	unsigned depth;
	uintptr_t stack[HIST_STACK_DEPTH];
	struct reading readings[HIST_REFERENCES_MAX];
	struct trace_synth_value references[HIST_REFERENCES_MAX], variables[HIST_VARIABLES_MAX];
	uint64_t key[]; /* lookup_words of it, and then room for an action's parameters */
};

/* By halving, since on some CPUs __builtin_clzll() is a call into the compiler's library. */
static uint64_t log2_rounded_up(uint64_t number)
{
	unsigned highest = 0; /* of the bits of number - 1 */

	if (number <= 1)
		return 0;
	for (unsigned step = 32; step; step /= 2) {
		if ((number - 1) >> (highest + step))
			highest += step;
	}
	return highest + 1;
}

static uint64_t number_of(const struct frame *frame, const struct hist_term *term);

static uint64_t unmodified_number_of(const struct frame *frame, const struct hist_term *term)
{
	switch (term->op) {
	case HIST_FIELD:
		return trace_field_number(term->field, frame->hit->record);
	case HIST_HITCOUNT:
		return 1;
	case HIST_TIMESTAMP:
		if (term->modifier == HIST_USECS && frame->hist->clock->in_ns)
			return frame->now / NANOSECONDS_PER_MICROSECOND;
		return frame->now;
	case HIST_CPU:
		return trace_port_cpu();
	case HIST_LOCAL:
		return frame->variables[term->index].number;
	case HIST_REFERENCE:
		return frame->references[term->index].number;
	case HIST_NEGATE:
		return -number_of(frame, term->left);
	case HIST_ARITHMETIC:
		return hist_calculate(term->sign, number_of(frame, term->left),
				      number_of(frame, term->right));
	default:
		return term->number;
	}
}

static uint64_t number_of(const struct frame *frame, const struct hist_term *term)
{
	uint64_t number = unmodified_number_of(frame, term);

	if (term->modifier == HIST_LOG2)
		return log2_rounded_up(number);
	return term->modifier == HIST_BUCKETS ? number - number % term->number : number;
}

static struct trace_synth_value value_of(const struct frame *frame, const struct hist_term *term)
{
	struct trace_span bytes;
	size_t unit;

	if (term->type.shape == HIST_NUMBER)
		return (struct trace_synth_value){ number_of(frame, term), NULL };
	switch (term->op) {
	case HIST_LOCAL:
		return frame->variables[term->index];
	case HIST_REFERENCE:
		return frame->references[term->index];
	case HIST_STACKTRACE:
		return (struct trace_synth_value){ frame->depth, frame->stack };
	case HIST_TASK_NAME:
		return (struct trace_synth_value){ TRACE_NAME_SIZE - 1, trace_port_task_name() };
	default:
		bytes = trace_field_bytes(term->field, frame->hit->record, frame->hit->size);
		unit = term->type.shape == HIST_STACK ? sizeof(uintptr_t) : 1;
		return (struct trace_synth_value){ trace_span_length(bytes) / unit, bytes.at };
	}
}

static void put_padded(uint64_t *to, size_t words, const void *from, size_t length)
{
	__builtin_memmove(to, from, length);
	__builtin_memset((char *)to + length, 0, words * sizeof(*to) - length);
}

/* Strings and stacks are cut to fit and padded with zeros, so that equal ones are equal words. */
static void put(uint64_t *to, const struct hist_term *term, struct trace_synth_value value)
{
	size_t length;

	if (term->type.shape == HIST_NUMBER) {
		trace_store(*to, value.number);
		return;
	}
	length = term->type.shape == HIST_STACK ? value.number * sizeof(uintptr_t)
						: trace_strnlen(value.data, value.number);
	put_padded(to, hist_term_words(term), value.data,
		   length < term->type.size ? length : term->type.size);
}

static struct trace_synth_value get(const uint64_t *from, const struct hist_term *term)
{
	if (term->type.shape == HIST_NUMBER)
		return (struct trace_synth_value){ *from, NULL };
	if (term->type.shape == HIST_STRING)
		return (struct trace_synth_value){ term->type.size, from };
	return (struct trace_synth_value){ hist_stack_depth(from), from };
}

static void build_key(struct frame *frame)
{
	const struct hist *hist = frame->hist;

	for (unsigned i = 0; i < hist->key_count; i++)
		put(frame->key + hist->keys[i].offset, hist->keys[i].term,
		    value_of(frame, hist->keys[i].term));
	for (unsigned i = hist->key_words; i < hist->lookup_words; i++)
		frame->key[i] = 0;
}

/* Returns whether it is set. */
static bool copy_variable(struct reading *reading)
{
	reading->seen =
		hist_pool_read(reading->pool, reading->handle, reading->copy, reading->pool->words);
	return (uint32_t)reading->seen;
}

/* Finds the variable in its owner's entry for this key, cut to the length of the owner's keys. */
static bool read_reference(struct frame *frame, unsigned index)
{
	const struct hist_reference *reference = &frame->hist->references[index];
	const struct hist_variable *variable = reference->variable;
	struct hist_data *data = trace_acquire(reference->owner->store->data);
	uint64_t *entry = hist_table_find(&data->table, frame->key, data->table.key_words);
	struct reading *reading = &frame->readings[index];

	if (!entry)
		return false;
	reading->pool = &data->contents[variable - reference->owner->variables];
	reading->handle = entry + variable->offset;
	/* What is pushed here is popped with the frame. */
	reading->copy = variable->term->type.shape == HIST_NUMBER
				? &frame->references[index].number
				: trace_scratch_push(reading->pool->words * sizeof(uint64_t));
	if (!reading->copy)
		trace_add(frame->data->table.dropped, 1);
	return reading->copy && copy_variable(reading);
}

/* Unsets it, leaving in the copy what it held then. Fails if another reader came first. */
static bool consume(struct reading *reading)
{
	while (!hist_handle_replace(reading->handle, reading->seen, 0)) {
		if (!copy_variable(reading))
			return false;
	}
	hist_pool_give(reading->pool, (uint32_t)reading->seen);
	return true;
}

/* Reads other histograms' variables. If one is unset, the hit is ignored and none is consumed. */
static bool read_references(struct frame *frame)
{
	const struct hist *hist = frame->hist;

	for (unsigned i = 0; i < hist->reference_count; i++) {
		if (!read_reference(frame, i))
			return false;
	}
	for (unsigned i = 0; i < hist->reference_count; i++) {
		const struct hist_reference *reference = &hist->references[i];

		if (reference->consumes && !consume(&frame->readings[i]))
			return false;
		frame->references[i] = get(frame->readings[i].copy, reference->variable->term);
	}
	return true;
}

static uint64_t *find_or_add(struct frame *frame)
{
	const struct hist *hist = frame->hist;
	uint64_t *entry = hist_table_find(&frame->data->table, frame->key, hist->key_words);

	if (entry)
		return entry;
	if (hist->start_words > hist->key_words) {
		const char *name = trace_port_task_name();

		put_padded(frame->key + hist->key_words, HIST_WORDS(TRACE_NAME_SIZE), name,
			   trace_strnlen(name, TRACE_NAME_SIZE - 1));
	}
	return hist_table_add(&frame->data->table, frame->key, hist->start_words);
}

static void set_variable(struct frame *frame, unsigned index)
{
	const struct hist_variable *variable = &frame->hist->variables[index];
	struct hist_pool *pool = &frame->data->contents[index];
	uint64_t seen, *handle = frame->entry + variable->offset;
	uint32_t item = hist_pool_take(pool);

	frame->variables[index] = value_of(frame, variable->term);
	if (!item)
		return;
	put(hist_pool_item(pool, item), variable->term, frame->variables[index]);
	do
		seen = trace_load(*handle);
	while (!hist_handle_replace(handle, seen, item));
	if ((uint32_t)seen)
		hist_pool_give(pool, (uint32_t)seen);
}

static void update_entry(struct frame *frame)
{
	const struct hist *hist = frame->hist;

	for (unsigned i = 0; i < hist->variable_count; i++)
		set_variable(frame, i);
	trace_add(frame->entry[hist->values[0].offset], 1);
	for (unsigned i = 1; i < hist->value_count; i++)
		trace_add(frame->entry[hist->values[i].offset],
			  number_of(frame, hist->values[i].term));
}

static void fill_tracked(const struct frame *frame, const struct hist_action *action,
			 uint64_t *tracked)
{
	*tracked++ = frame->variables[action->watched].number;
	if (action->kind == HIST_SNAPSHOT)
		*tracked = (uintptr_t)frame->entry;
	if (action->kind != HIST_SAVE)
		return;
	trace_for_each(term, action->parameters) {
		put(tracked, term, value_of(frame, term));
		tracked += hist_term_words(term);
	}
}

/* Replaces the tracked value if the variable exceeds it, or for onchange differs from it. */
static bool update_tracked(const struct frame *frame, const struct hist_action *action,
			   uint64_t *handle)
{
	struct hist_pool *pool = &frame->data->tracked[action - frame->hist->actions];
	uint64_t value = frame->variables[action->watched].number;
	uint32_t spare = 0;
	bool moved = false;

	while (!moved) {
		uint64_t last, seen = hist_pool_read(pool, handle, &last, 1);

		if (action->handler == HIST_ONMAX ? value <= last : value == last)
			break;
		if (!spare) {
			spare = hist_pool_take(pool);
			if (!spare)
				break;
			fill_tracked(frame, action, hist_pool_item(pool, spare));
		}
		moved = hist_handle_replace(handle, seen, spare);
		if (moved)
			spare = (uint32_t)seen;
	}
	if (spare)
		hist_pool_give(pool, spare);
	return moved;
}

static void act(struct frame *frame, const struct hist_action *action)
{
	if (action->handler != HIST_ONMATCH &&
	    !update_tracked(frame, action, frame->entry + action->offset))
		return;
	if (action->kind == HIST_TRACE) {
		struct trace_synth_value *values = (void *)(frame->key + frame->hist->lookup_words);
		size_t count = 0;

		trace_for_each(term, action->parameters)
			values[count++] = value_of(frame, term);
		if (!trace_synth_fire(action->synth, values))
			trace_add(frame->data->cut_off, 1);
	} else if (action->kind == HIST_SNAPSHOT &&
		   update_tracked(frame, action, &frame->data->snapshot_tracked)) {
		trace_snapshot_take(frame->hit->binding->instance, TRACE_ALL_CPUS);
	}
}

static void run(struct frame *frame)
{
	const struct hist *hist = frame->hist;

	if (hist->uses_clock)
		frame->now = trace_clock_read(hist->clock);
	if (hist->uses_stack)
		frame->depth = trace_port_stack(frame->stack, HIST_STACK_DEPTH);
	build_key(frame);
	if (!read_references(frame))
		return;
	frame->entry = find_or_add(frame);
	if (!frame->entry)
		return;
	update_entry(frame);
	for (unsigned i = 0; i < hist->action_count; i++)
		act(frame, &hist->actions[i]);
}

static __attribute__((__noinline__)) void update(const struct hist *hist,
						 const struct trace_hit *hit)
{
	struct hist_data *data = trace_acquire(hist->store->data);
	struct frame *frame =
		trace_scratch_push(sizeof(*frame) + hist->lookup_words * sizeof(uint64_t) +
				   hist->most_parameters * sizeof(struct trace_synth_value));

	if (!frame) {
		trace_add(data->table.dropped, 1);
		return;
	}
	frame->hist = hist;
	frame->hit = hit;
	frame->data = data;
	run(frame);
	trace_scratch_pop(frame);
}

/* The commonest case, another hit on a known number, needs no frame. */
TRACE_INLINE bool count_quickly(const struct hist *hist, const struct trace_hit *hit)
{
	uint64_t key = trace_field_number(hist->counted, hit->record);
	uint64_t *entry = hist_table_find(&trace_acquire(hist->store->data)->table, &key, 1);

	if (entry)
		trace_add(entry[1], 1);
	return entry;
}

void hist_fire(struct trace_trigger *trigger, const struct trace_hit *hit)
{
	const struct hist *hist = (const struct hist *)trigger;

	if (!trace_load(hist->paused) && !(hist->counted && count_quickly(hist, hit)))
		update(hist, hit);
}
