/* Writing and printing the records of synthetic events. */
#include "../record_internal.h"
#include "synth.h"
#include <trace/stack.h>

typedef void synth_probe(void *data, const struct trace_synth_value *values);

/* A synthetic event that is firing, and those that it has set off. */
struct chain {
	uint8_t depth;
	uint8_t length;
	bool cut; /* the innermost event is past a limit, in every instance alike */
};

enum context {
	IN_TASK,
	IN_INTERRUPT,
	IN_NMI,
	CONTEXTS
};

/* Each context has its own, so that where a chain is cut does not depend on what it interrupted. */
static struct chain chains[TRACE_CPU_LIMIT][CONTEXTS];

static struct chain *current_chain(void)
{
	struct chain *own = chains[trace_port_cpu()];
	struct trace_entry entry;

	trace_port_describe(&entry, 0);
	if (entry.flags & TRACE_FLAG_NMI)
		return &own[IN_NMI];
	return &own[entry.flags & TRACE_FLAG_HARDIRQ ? IN_INTERRUPT : IN_TASK];
}

static const struct synth *synth_of(const struct trace_event *event)
{
	return (const struct synth *)event;
}

/* The size of a string, with its NUL, or of a stack. */
static size_t value_size(const struct trace_field *field, const struct trace_synth_value *value)
{
	size_t limit = field->kind == TRACE_FIELD_ARRAY ? field->size : TRACE_SYNTH_STRING_MAX;

	if (synth_is_stack(field))
		return (value->number < TRACE_STACK_DEPTH ? value->number : TRACE_STACK_DEPTH) *
		       sizeof(long);
	return trace_strnlen(value->data, value->number < limit ? value->number : limit - 1) + 1;
}

static void put_number(char *at, size_t size, uint64_t number)
{
	number &= UINT64_MAX >> 8 * (sizeof(number) - size);
	__builtin_memcpy(at, &number, sizeof(number));
}

/* A task's name may be another CPU's to change, so a value gets only the room that is left. */
static void fill(char *record, size_t size, const struct synth *synth,
		 const struct trace_synth_value *values)
{
	size_t end = synth->fixed_size;

	for (size_t i = 0; i < synth->class.field_count; i++) {
		const struct trace_field *field = &synth->fields[i];
		char *at = record + field->offset;
		size_t length;

		if (field->kind == TRACE_FIELD_SCALAR) {
			put_number(at, field->size, values[i].number);
			continue;
		}
		length = value_size(field, &values[i]);
		if (field->kind == TRACE_FIELD_DYNAMIC) {
			if (length > size - end)
				length = size - end;
			put_number(at, sizeof(uint32_t), length << 16 | end);
			at = record + end;
			end += length;
		}
		if (length && synth_is_stack(field))
			__builtin_memcpy(at, values[i].data, length);
		else if (length)
			trace_copy_string(at, values[i].data, length);
	}
}

void trace_synth_probe(void *data, const struct trace_synth_value *values)
{
	struct trace_binding *binding = data;
	const struct synth *synth = synth_of(binding->event);
	size_t size = synth->fixed_size;
	TRACE_SMALL_RECORD(small);
	struct trace_slot slot;

	/* Past the chain's limit, count the event as dropped, like one that is too large. */
	if (current_chain()->cut)
		size = SIZE_MAX;
	for (size_t i = 0; size != SIZE_MAX && i < synth->class.field_count; i++) {
		if (synth->fields[i].kind == TRACE_FIELD_DYNAMIC)
			size += value_size(&synth->fields[i], &values[i]);
	}
	slot = trace_record_begin(binding, size, &small);
	if (!slot.record)
		return;
	fill(slot.record, size, synth, values);
	trace_record_end(binding, slot, size);
}

bool trace_synth_fire(struct trace_dynamic *synth, const struct trace_synth_value *values)
{
	struct chain *chain = current_chain();
	bool cut;

	if (!chain->depth++)
		chain->length = 0;
	cut = chain->depth > TRACE_SYNTH_DEPTH_MAX || chain->length == TRACE_SYNTH_CHAIN_MAX;
	chain->cut = cut;
	if (!cut)
		chain->length++;
	trace_barrier();
	for (struct trace_probe *probe = trace_acquire(synth->event.tracepoint->probes); probe;
	     probe = trace_acquire(probe->next))
		((synth_probe *)probe->function)(probe->data, values);
	trace_barrier();
	chain->cut = false;
	chain->depth--;
	return !cut;
}

static void print_stack(struct trace_text *text, struct trace_span frames)
{
	trace_puts(text, "STACK:");
	for (; trace_span_length(frames) >= sizeof(long); frames.at += sizeof(long))
		trace_printf(text, "\n=> %pS",
			     (void *)(uintptr_t)TRACE_READ_AS(unsigned long, frames.at));
}

void trace_synth_print(struct trace_text *text, const struct trace_event *event, const void *record)
{
	const struct synth *synth = synth_of(event);

	for (size_t i = 0; i < synth->class.field_count; i++) {
		const struct trace_field *field = &synth->fields[i];
		struct trace_span bytes = trace_field_bytes(field, record, synth->fixed_size);
		const char *conversion = synth->details[i].type->conversion;

		if (i)
			trace_putc(text, synth_is_stack(field - 1) ? '\n' : ' ');
		trace_printf(text, "%s=", field->name);
		if (synth_is_stack(field))
			print_stack(text, bytes);
		else if (trace_field_is_string(field))
			trace_put_escaped(text, bytes.at, trace_span_length(bytes));
		else if (field->size > sizeof(int))
			trace_printf(text, conversion, trace_field_number(field, record));
		else
			trace_printf(text, conversion, (unsigned)trace_field_number(field, record));
	}
}
