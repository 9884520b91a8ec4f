/* An operand: NUMBER, or [SYSTEM.EVENT.]FIELD[.MODIFIER], or the same with $VARIABLE. */
#include "hist.h"

#define ANYWHERE (HIST_AS_KEY | HIST_AS_VALUE | HIST_AS_VARIABLE | HIST_AS_PARAMETER)
#define NOT_SUMMED (ANYWHERE & ~HIST_AS_VALUE)

static const struct {
	const char *suffix;
	unsigned roles;
} modifiers[] = {
	[HIST_PLAIN] = { "", ANYWHERE },
	[HIST_HEX] = { ".hex", ANYWHERE },
	[HIST_SYM] = { ".sym", NOT_SUMMED },
	[HIST_SYM_OFFSET] = { ".sym-offset", NOT_SUMMED },
	[HIST_EXECNAME] = { ".execname", NOT_SUMMED },
	[HIST_SYSCALL] = { ".syscall", NOT_SUMMED },
	[HIST_LOG2] = { ".log2", NOT_SUMMED },
	[HIST_BUCKETS] = { ".buckets=", NOT_SUMMED },
	[HIST_USECS] = { ".usecs", ANYWHERE },
	[HIST_PERCENT] = { ".percent", HIST_AS_VALUE },
	[HIST_GRAPH] = { ".graph", HIST_AS_VALUE },
	[HIST_AS_STACK] = { ".stacktrace", NOT_SUMMED },
};

#define STACK_TYPE                                                                \
	{                                                                         \
		.shape = HIST_STACK, .size = HIST_STACK_DEPTH * sizeof(uintptr_t) \
	}

/* Pseudo-fields, which no record holds. An event's own field of the same name comes first. */
static const struct {
	const char *name, *old_name;
	enum hist_op op;
	struct hist_type type;
} builtins[] = {
	{ "common_timestamp", NULL, HIST_TIMESTAMP, { .size = 8, .unit = HIST_NANOSECONDS } },
	{ "common_cpu", "cpu", HIST_CPU, { .size = sizeof(int) } },
	{ "common_stacktrace", "stacktrace", HIST_STACKTRACE, STACK_TYPE },
	{ "hitcount", NULL, HIST_HITCOUNT, { .size = 8 } },
};

static void split_name(struct hist_term *term)
{
	struct trace_span rest = term->text, system, event;

	if (trace_take_until(&rest, '.', &system) && trace_take_until(&rest, '.', &event)) {
		term->system = system;
		term->event = event;
	} else {
		rest = term->text;
	}
	term->suffix.end = rest.end;
	term->name = trace_take_item(&rest, '.');
	term->suffix.at = term->name.end;
}

static bool describe_field(struct hist_term *term, const struct trace_field *field)
{
	term->op = HIST_FIELD;
	term->field = field;
	if (trace_field_is_number(field)) {
		term->type =
			(struct hist_type){ .size = field->size, .is_signed = field->is_signed };
	} else if (trace_field_is_string(field)) {
		bool is_short = field->kind == TRACE_FIELD_ARRAY && field->size &&
				field->size < HIST_STRING_MAX;

		term->type.shape = HIST_STRING;
		term->type.size = is_short ? field->size : HIST_STRING_MAX;
	} else {
		term->type = (struct hist_type)STACK_TYPE;
		return field->kind == TRACE_FIELD_DYNAMIC &&
		       (!trace_strcmp(field->type, "long") ||
			!trace_strcmp(field->type, "unsigned long"));
	}
	return true;
}

static bool find_builtin(struct hist *hist, struct hist_term *term)
{
	for (size_t i = 0; i < TRACE_COUNT(builtins); i++) {
		if (!trace_span_is(term->name, builtins[i].name) &&
		    !(builtins[i].old_name && trace_span_is(term->name, builtins[i].old_name)))
			continue;
		term->op = builtins[i].op;
		term->type = builtins[i].type;
		term->name = trace_span_of(builtins[i].name);
		hist->uses_clock |= term->op == HIST_TIMESTAMP;
		hist->uses_stack |= term->op == HIST_STACKTRACE;
		return true;
	}
	return false;
}

static int find_field(struct hist *hist, struct hist_term *term, enum hist_role role,
		      struct trace_error *error)
{
	const struct trace_binding *binding = hist->trigger.binding;

	if (!term->system.at || hist_find_event(hist, term->system, term->event) == binding) {
		const struct trace_field *field = trace_event_field(binding->event, term->name);

		if (field && !describe_field(term, field))
			return trace_refuse(error, term->name.at,
					    "Field is not a number, a string or a stack");
		if (field || find_builtin(hist, term))
			return 0;
	}
	if (role != HIST_AS_PARAMETER)
		return trace_refuse(error, term->text.at, "Couldn't find field");
	term->op = HIST_FOREIGN_FIELD;
	return 0;
}

static bool parse_modifier(struct hist_term *term, enum hist_role role)
{
	struct trace_span rest = term->suffix;
	struct trace_error ignored;

	if (trace_take(&rest, modifiers[HIST_BUCKETS].suffix)) {
		term->modifier = HIST_BUCKETS;
		return (modifiers[HIST_BUCKETS].roles & role) &&
		       !trace_parse_number(rest, 0, &term->number, &ignored) && term->number;
	}
	for (size_t i = 0; i < TRACE_COUNT(modifiers); i++) {
		if (trace_span_is(rest, modifiers[i].suffix)) {
			term->modifier = (enum hist_modifier)i;
			return modifiers[i].roles & role;
		}
	}
	return false;
}

static bool modifier_suits(const struct hist_term *term)
{
	switch (term->modifier) {
	case HIST_PLAIN:
		return true;
	case HIST_EXECNAME:
		return term->op == HIST_FIELD && trace_span_is(term->name, "common_pid");
	case HIST_USECS:
		return term->op == HIST_TIMESTAMP;
	case HIST_AS_STACK:
		return term->type.shape == HIST_STACK;
	default:
		return term->type.shape == HIST_NUMBER && term->op != HIST_FOREIGN_FIELD;
	}
}

int hist_parse_operand(struct hist *hist, struct hist_term *term, enum hist_role role,
		       struct trace_error *error)
{
	int err = 0;

	if (!trace_span_empty(term->text) && trace_is_digit(*term->text.at)) {
		term->op = HIST_CONSTANT;
		term->type.size = sizeof(uint64_t);
		if (trace_parse_number(term->text, 0, &term->number, error))
			return trace_refuse(error, term->text.at, "Expecting numeric literal");
		return 0;
	}
	split_name(term);
	if (trace_take(&term->name, "$"))
		term->op = HIST_VARIABLE;
	else
		err = find_field(hist, term, role, error);
	if (err)
		return err;
	if (!parse_modifier(term, role) || !modifier_suits(term))
		return trace_refuse(error, term->suffix.at + 1, "Invalid field modifier");
	if (term->modifier == HIST_USECS)
		term->type.unit = HIST_MICROSECONDS;
	/* A key stays a pid, and only prints with its name. */
	if (term->modifier == HIST_EXECNAME && role != HIST_AS_KEY) {
		term->op = HIST_TASK_NAME;
		term->type = (struct hist_type){ .shape = HIST_STRING, .size = TRACE_NAME_SIZE };
	}
	return 0;
}
