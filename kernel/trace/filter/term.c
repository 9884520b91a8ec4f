/* One comparison, FIELD OPERATOR VALUE, and the cheapest test that decides it. */
#include "program.h"
#include <trace/field.h>

#define BYTE_BITS 8
#define WORD_BYTES sizeof(uint64_t)
#define NUMBER_LENGTH_MAX 23 /* 64 bits in octal */
#define SYMBOL_LENGTH_MAX 127

enum relation {
	GLOB,
	NOT_EQUAL,
	EQUAL,
	AT_MOST,
	LESS,
	AT_LEAST,
	GREATER,
	ANY_BIT,
	RELATIONS
};

/* In the order in which they are tried. */
static const char *const operators[RELATIONS] = {
	[GLOB] = "~", [NOT_EQUAL] = "!=", [EQUAL] = "==",  [AT_MOST] = "<=",
	[LESS] = "<", [AT_LEAST] = ">=",  [GREATER] = ">", [ANY_BIT] = "&",
};

struct term {
	struct trace_span *cursor;
	struct trace_error *error;
	const struct trace_field *field;
	bool user_string, function; /* the field's suffixes */
	enum relation relation;
	const char *value; /* where it starts */
	struct filter_test *test;
	bool inverted;
};

/* Pseudo-fields: every event has them, though no record holds them. */
static const struct trace_field cpu_field = { "int", "CPU", .size = sizeof(int32_t),
					      .is_signed = true };
static const struct trace_field comm_field = { "char", "COMM", .kind = TRACE_FIELD_ARRAY };

const char filter_no_such_field[] = "Field not found";
static const char illegal_operation[] = "Illegal operation for field type";
static const char illegal_integer[] = "Illegal integer value";
static const char invalid_value[] = "Invalid value (did you forget quotes)?";
static const char invalid_operator[] = "Invalid operator";
static const char meaningless[] = "Meaningless filter expression";
static const char too_long[] = "Operand too long";

/* Within a comparison, Linux puts its caret one column after the place. */
static int refuse(const struct term *term, const char *at, const char *cause)
{
	return trace_refuse(term->error, at + 1, cause);
}

static bool is_alphanumeric(char character)
{
	return trace_is_name_character(character) && character != '_';
}

static bool is_in_symbol(char character)
{
	return trace_is_name_character(character) || character == '.' || character == '$';
}

/* An event's own field hides one of these names. */
static const struct trace_field *find_field(const struct trace_event *event, struct trace_span name)
{
	const struct trace_field *field = trace_event_field(event, name);

	if (field)
		return field;
	if (trace_span_is(name, "CPU") || trace_span_is(name, "cpu") ||
	    trace_span_is(name, "common_cpu"))
		return &cpu_field;
	return trace_span_is(name, "COMM") || trace_span_is(name, "comm") ? &comm_field : NULL;
}

static bool points_to_string(const struct trace_field *field)
{
	struct trace_span type = trace_span_of(field->type);

	return trace_field_is_number(field) && trace_take_suffix(&type, "char *");
}

static bool is_text(const struct trace_field *field)
{
	return trace_field_is_string(field) || points_to_string(field);
}

static bool is_equality(enum relation relation)
{
	return relation == EQUAL || relation == NOT_EQUAL;
}

/*
 * Has the test load a word that holds these bytes of the record, and returns their place in it.
 * The word ends with them if it can, so it never leaves the record.
 */
static size_t aim_word(struct filter_test *test, size_t offset, size_t size)
{
	_Static_assert(sizeof(struct trace_entry) >= WORD_BYTES, "every record holds a word");

	test->kind = FILTER_WORD;
	test->offset = offset + size > WORD_BYTES ? (uint32_t)(offset + size - WORD_BYTES) : 0;
	return offset - test->offset;
}

static uint64_t all_bits(const struct trace_field *field)
{
	return UINT64_MAX >> (WORD_BYTES - field->size) * BYTE_BITS;
}

static uint64_t largest(const struct trace_field *field)
{
	return all_bits(field) >> field->is_signed;
}

/* Tests whether the field's `bits` are from `low` to `high`, which may be negative. */
static void emit_range(struct term *term, uint64_t bits, uint64_t low, uint64_t high)
{
	const struct trace_field *field = term->field;
	size_t place = aim_word(term->test, field->offset, field->size);
	uint64_t mask = all_bits(field) << place * BYTE_BITS;

	bits = bits << place * BYTE_BITS & mask;
	low = low << place * BYTE_BITS & mask;
	high = high << place * BYTE_BITS & mask;
	term->test->range = (struct filter_range){ bits, low, high - low };
	if (field != &cpu_field)
		return;
	term->test->kind = FILTER_CPU_IN_SET;
	for (uint64_t cpu = 0; cpu < TRACE_CPU_LIMIT; cpu++)
		term->test->cpus |= (uint64_t)filter_in_range(&term->test->range, cpu) << cpu;
}

static void emit_comparison(struct term *term, uint64_t value)
{
	enum relation relation = term->relation;
	uint64_t max = largest(term->field);
	uint64_t min = term->field->is_signed ? ~max : 0;

	if (relation == ANY_BIT)
		emit_range(term, value, 0, 0);
	else if (is_equality(relation))
		emit_range(term, UINT64_MAX, value, value);
	else if (relation == AT_MOST || relation == GREATER)
		emit_range(term, UINT64_MAX, min, value);
	else
		emit_range(term, UINT64_MAX, value, max);
	term->inverted = relation != EQUAL && relation != AT_MOST && relation != AT_LEAST;
}

static int take_number(struct term *term)
{
	const struct trace_field *field = term->field;
	bool negative = trace_take(term->cursor, "-");
	struct trace_span digits = trace_take_while(term->cursor, is_alphanumeric);
	uint64_t magnitude, limit;

	if (is_text(field))
		return refuse(term, term->value, "Expecting string field");
	if (term->relation == GLOB || !trace_field_is_number(field))
		return refuse(term, term->value, illegal_operation);
	if (trace_span_length(digits) > NUMBER_LENGTH_MAX)
		return refuse(term, digits.end, too_long);
	if (trace_parse_number(digits, 0, &magnitude, term->error) ||
	    (negative && !field->is_signed))
		return refuse(term, term->value, illegal_integer);

	/* A mask may name the sign bit. */
	limit = term->relation == ANY_BIT && !negative ? all_bits(field)
						       : largest(field) + negative;
	if (magnitude > limit)
		return refuse(term, term->value,
			      field->size == WORD_BYTES ? illegal_integer
							: "Integer does not fit the field");
	emit_comparison(term, negative ? -magnitude : magnitude);
	return 0;
}

static bool find_function(struct trace_span name, struct trace_symbol *symbol)
{
	char terminated[SYMBOL_LENGTH_MAX + 1] = { 0 };

	if (trace_span_length(name) > SYMBOL_LENGTH_MAX)
		return false;
	__builtin_memcpy(terminated, name.at, trace_span_length(name));
	return trace_port_symbol_named(terminated, symbol);
}

/* A function's name, or any address in it. */
static int take_function(struct term *term)
{
	struct trace_symbol symbol;
	struct trace_span name;
	uint64_t address;
	bool found;

	if (!trace_field_is_number(term->field) || term->field->size != sizeof(uintptr_t))
		return refuse(term, term->value, illegal_operation);
	if (!is_equality(term->relation))
		return refuse(term, term->value, invalid_operator);
	name = trace_take_while(term->cursor, is_in_symbol);
	if (trace_span_empty(name)) {
		trace_take_word(term->cursor, &name);
		found = false;
	} else if (trace_is_digit(*name.at)) {
		if (trace_parse_number(name, 0, &address, term->error))
			return refuse(term, name.end, invalid_value);
		found = trace_port_symbol_at((uintptr_t)address, &symbol);
	} else {
		found = find_function(name, &symbol);
	}
	if (!found || !symbol.size)
		return refuse(term, name.end, "Function not found");
	emit_range(term, UINT64_MAX, symbol.start, symbol.start + symbol.size - 1);
	term->inverted = term->relation == NOT_EQUAL;
	return 0;
}

/* What follows the word CPUS. */
static int take_cpus(struct term *term)
{
	bool is_mask = term->field->kind >= TRACE_FIELD_DYNAMIC &&
		       !trace_strcmp(term->field->type, "cpumask_t");
	struct trace_span list;
	uint64_t cpus;

	if (is_text(term->field) || !(is_mask || trace_field_is_number(term->field)) ||
	    (term->relation != ANY_BIT && !is_equality(term->relation)))
		return refuse(term, term->value, illegal_operation);
	if (!trace_take(term->cursor, "{"))
		return refuse(term, term->cursor->at + !trace_span_empty(*term->cursor),
			      "Missing '{'");
	if (!trace_take_until(term->cursor, '}', &list))
		return refuse(term, term->cursor->end, "Missing '}'");
	if (!filter_parse_cpus(list, &cpus))
		return refuse(term, list.end, "Invalid cpulist");

	/* One number never equals a set of several. */
	if (!is_mask && term->relation != ANY_BIT && (cpus & (cpus - 1)))
		cpus = 0;
	if (is_mask)
		term->test->kind =
			term->relation == ANY_BIT ? FILTER_MASK_MEETS : FILTER_MASK_EQUALS;
	else
		term->test->kind =
			term->field == &cpu_field ? FILTER_CPU_IN_SET : FILTER_FIELD_IN_SET;
	term->test->cpus = cpus;
	term->inverted = term->relation == NOT_EQUAL;
	return 0;
}

static bool is_literal(char character)
{
	return character != '*' && character != '?' && character != '[' && character != '\\';
}

static struct filter_pattern classify_glob(struct trace_span text)
{
	struct filter_pattern pattern = { .negated = trace_take(&text, "!") };
	struct trace_span rest = text;
	struct trace_span literal = trace_take_while(&rest, is_literal);

	pattern.text = text;
	/* As in Linux, a pattern that starts with a digit has no wildcards. */
	if (trace_span_empty(rest) || trace_is_digit(*text.at)) {
		pattern.kind = FILTER_PATTERN_EQUAL;
	} else if (trace_span_is(rest, "*")) {
		pattern.kind = FILTER_PATTERN_PREFIX;
		pattern.text = literal;
	} else {
		pattern.kind = FILTER_PATTERN_GLOB;
	}
	return pattern;
}

/* A few bytes at the start of a fixed array are compared as a number would be. */
static bool emit_short_string(struct term *term, const struct filter_pattern *pattern)
{
	const struct trace_field *field = term->field;
	struct filter_range *range = &term->test->range;
	size_t length = trace_span_length(pattern->text);
	size_t size = length + (pattern->kind == FILTER_PATTERN_EQUAL); /* with its NUL */
	size_t place;

	if (field->kind != TRACE_FIELD_ARRAY || pattern->kind == FILTER_PATTERN_GLOB || !size ||
	    size > WORD_BYTES || size > field->size)
		return false;
	place = aim_word(term->test, field->offset, size);
	*range = (struct filter_range){ 0 };
	__builtin_memset((char *)&range->mask + place, UINT8_MAX, size);
	__builtin_memcpy((char *)&range->low + place, pattern->text.at, length);
	term->inverted = pattern->negated;
	return true;
}

static int take_string(struct term *term)
{
	struct filter_pattern pattern = { .kind = FILTER_PATTERN_EQUAL,
					  .negated = term->relation == NOT_EQUAL };
	char quote = *term->cursor->at++;

	if (term->relation != GLOB && !is_equality(term->relation))
		return refuse(term, term->value, illegal_operation);
	if (!is_text(term->field))
		return refuse(term, term->value, "Expecting numeric field");
	pattern.text = trace_take_item(term->cursor, quote);
	if (trace_span_length(pattern.text) > TRACE_FILTER_STRING_MAX)
		return refuse(term, pattern.text.end, too_long);
	if (term->relation == GLOB)
		pattern = classify_glob(pattern.text);

	if (term->field == &comm_field)
		term->test->kind = FILTER_COMM;
	else if (points_to_string(term->field))
		term->test->kind = term->user_string ? FILTER_USER_STRING : FILTER_KERNEL_STRING;
	else if (emit_short_string(term, &pattern))
		return 0;
	else
		term->test->kind = FILTER_STRING;
	term->test->pattern = pattern;
	return 0;
}

static int take_value(struct term *term)
{
	trace_skip_space(term->cursor);
	term->value = term->cursor->at;
	if (trace_span_empty(*term->cursor))
		return refuse(term, term->value, meaningless);
	if (term->function)
		return take_function(term);
	if (trace_take(term->cursor, "CPUS"))
		return take_cpus(term);
	if (*term->value == '"' || *term->value == '\'')
		return take_string(term);
	if (*term->value == '-' || trace_is_digit(*term->value))
		return take_number(term);
	return refuse(term, term->value, invalid_value);
}

int filter_take_term(const struct trace_event *event, struct trace_span *cursor,
		     struct filter_test *test, bool *inverted, struct trace_error *error)
{
	struct term term = { .cursor = cursor, .error = error, .test = test };
	struct trace_span name = trace_take_while(cursor, trace_is_name_character);
	int err;

	if (trace_span_empty(name))
		return trace_refuse(error, name.at,
				    trace_span_empty(*cursor) ? meaningless : "Expected a field");
	term.field = find_field(event, name);
	if (!term.field)
		return refuse(&term, name.end, filter_no_such_field);
	term.user_string = trace_take(cursor, ".ustring");
	term.function = trace_take(cursor, ".function");

	trace_skip_space(cursor);
	while (!trace_take(cursor, operators[term.relation])) {
		if (++term.relation == RELATIONS)
			return refuse(&term, cursor->at, invalid_operator);
	}
	err = take_value(&term);
	test->field = term.field;
	*inverted = term.inverted;
	return err;
}
