/* The log: refusals, and at level 2 every step. */
#include "verifier.h"

static const struct {
	const char *in_prose, *in_state;
} kind_names[] = {
	[KIND_NUMBER] = { "a number", "" },
	[KIND_STALE] = { "a pointer to something released", "released" },
	[KIND_CONTEXT] = { "a context", "ctx" },
	[KIND_STACK] = { "a stack", "fp" },
	[KIND_MAP] = { "a map", "map" },
	[KIND_MAP_VALUE] = { "a map value", "value" },
	[KIND_RESERVATION] = { "a reservation", "reservation" },
	[KIND_KEY] = { "a map key", "key" },
	[KIND_FUNCTION] = { "a function", "function" },
	[KIND_TYPED] = { "a typed pointer", "struct" },
};

const char *verifier_kind_name(const struct value *value)
{
	return kind_names[value->kind].in_prose;
}

static void put_number(struct trace_text *text, const struct number *n)
{
	long long min = number_smin(n), max = number_smax(n);

	if (min == max)
		trace_printf(text, "%lld", min);
	else if (min == INT64_MIN && max == INT64_MAX)
		trace_puts(text, "any");
	else
		trace_printf(text, "[%lld..%lld]", min, max);
}

static void put_value(struct trace_text *text, const struct bpf_types *types,
		      const struct value *value)
{
	trace_puts(text, kind_names[value->kind].in_state);
	if (value->kind == KIND_NUMBER)
		put_number(text, &value->number);
	if (!is_pointer(value))
		return;
	if (value->kind == KIND_TYPED)
		trace_printf(text, "(%s)", types->name(value->object));
	else if (value->kind == KIND_KEY)
		trace_printf(text, "(%u)", value->object % BPF_MAPS_MAX);
	else if (value->object || value->kind > KIND_STACK)
		trace_printf(text, "(%u)", value->object);
	if (value->maybe_null)
		trace_putc(text, '?');
	if (number_is(&value->number, 0))
		return;
	if (!number_is_constant(&value->number) || number_smin(&value->number) > 0)
		trace_putc(text, '+');
	put_number(text, &value->number);
}

static void put_registers(struct verifier *v)
{
	struct trace_text *text = &v->log->text;
	const struct state *state = v->state;

	for (unsigned int reg = 0; reg < BPF_REGISTERS; reg++) {
		if (state->values[reg].initialised) {
			trace_printf(text, " r%u=", reg);
			put_value(text, v->code->types, &state->values[reg]);
		}
	}
	trace_putc(text, '\n');
}

static void put_instruction(struct verifier *v)
{
	trace_printf(&v->log->text, "%u: (%02x) ", v->at, v->code->insns[v->at].code);
	verifier_disassemble(&v->log->text, v->code, v->at);
}

void verifier_log_step(struct verifier *v)
{
	put_instruction(v);
	trace_puts(&v->log->text, " ;");
	put_registers(v);
}

void verifier_explain(struct verifier *v, const char *format, ...)
{
	struct trace_text *text = &v->log->text;
	va_list list;

	if (v->code->put_source)
		v->code->put_source(v->code, v->at, text);
	put_instruction(v);
	trace_putc(text, '\n');
	va_start(list, format);
	trace_vprintf(text, format, list);
	va_end(list);
	trace_putc(text, '\n');
	if (!v->state->count)
		return;
	trace_puts(text, "registers:");
	put_registers(v);
	for (unsigned int frame = v->state->depth; frame; frame--)
		trace_printf(text, "called from %u\n", v->state->frames[frame].call);
}
