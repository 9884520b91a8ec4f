/*
 * Compiled filters against a plain evaluator. A random expression is written out as text and
 * evaluated on a few random records at the same time, in arithmetic too wide to overflow.
 */
#include "support.h"
#include <stdio.h>
#include <trace/filter.h>

#define RECORDS 12
#define ALL_RECORDS ((1u << RECORDS) - 1)
#define WORD_MAX 12

typedef __int128 wide;
typedef uint32_t verdicts; /* a bit for each record that passes */

/* Packed, so that fields of each size lie at odd offsets, and the last ends with the record. */
struct __attribute__((__packed__)) record {
	struct trace_entry common;
	int8_t s8;
	uint16_t u16;
	int32_t s32;
	uint64_t u64;
	char tiny[3], fixed[WORD_MAX];
	uint32_t dynamic;
	char dynamic_bytes[WORD_MAX + 1];
	const char *pointer;
	int64_t s64;
	uint32_t u32;
	int16_t s16;
	uint8_t u8;
};

#define FIELD(type_name, member, field_kind, sign)                                               \
	{                                                                                        \
		.type = (type_name), .name = #member, .offset = offsetof(struct record, member), \
		.size = sizeof(((struct record *)0)->member), .kind = TRACE_FIELD_##field_kind,  \
		.is_signed = (sign)                                                              \
	}

#define NUMBER_FIELDS 8

static const struct trace_field fields[] = {
	FIELD("s8", s8, SCALAR, true),		FIELD("u8", u8, SCALAR, false),
	FIELD("s16", s16, SCALAR, true),	FIELD("u16", u16, SCALAR, false),
	FIELD("s32", s32, SCALAR, true),	FIELD("u32", u32, SCALAR, false),
	FIELD("s64", s64, SCALAR, true),	FIELD("u64", u64, SCALAR, false),
	FIELD("char", tiny, ARRAY, false),	FIELD("char", fixed, ARRAY, false),
	FIELD("char", dynamic, DYNAMIC, false), FIELD("const char *", pointer, SCALAR, false),
};
static const struct trace_event_class class = { .fields = fields,
						.field_count = TRACE_COUNT(fields) };
static const struct trace_event event = { .class = &class };

static const char *const string_names[] = { "tiny", "fixed", "dynamic", "pointer", "COMM" };
enum {
	TINY,
	FIXED,
	DYNAMIC,
	POINTER,
	COMM,
	STRINGS
};

/* A record, and apart from it the values that went into it. */
static struct sample {
	struct record *record;
	wide numbers[NUMBER_FIELDS + TRACE_COUNT(trace_common_fields)];
	char strings[STRINGS][WORD_MAX + 1];
	unsigned cpu;
} samples[RECORDS];

static char text[TRACE_FILTER_TEXT_MAX + 1];

static TRACE_PRINTF(1, 2) void say(const char *format, ...)
{
	size_t used = strlen(text);
	va_list arguments;

	va_start(arguments, format);
	used += (size_t)vsnprintf(text + used, sizeof(text) - used, format, arguments);
	va_end(arguments);
	assert_true(used < sizeof(text));
}

#define PICK(...)          \
	((const char *[]){ \
		__VA_ARGS__ })[random_below(TRACE_COUNT(((const char *[]){ __VA_ARGS__ })))]

static void say_token(const char *token)
{
	say("%s%s", token, PICK("", "", " ", " ", "\t", " \r\n"));
}

static const struct trace_field *number_field(size_t index)
{
	return index < NUMBER_FIELDS ? &fields[index] : &trace_common_fields[index - NUMBER_FIELDS];
}

/* Mostly at the edges: the least, the greatest, and around zero. */
static wide random_number(const struct trace_field *field)
{
	wide count = (wide)1 << field->size * 8;
	wide least = field->is_signed ? -count / 2 : 0;
	wide anywhere = (wide)random_below(UINT32_MAX) << 32 | random_below(UINT32_MAX);
	wide near[] = { 0, count / 2, anywhere };

	return least + (near[random_below(3)] + count + random_below(5) - 2) % count;
}

static void random_word(char *word, size_t longest)
{
	size_t length = random_below(random_below(2) && longest > 4 ? 4 : (uint32_t)longest + 1);

	for (size_t i = 0; i < length; i++)
		word[i] = *PICK("a", "a", "a", "b", "b", "c", "*", "[", "]", "-", ")", "\xe9");
	word[length] = '\0';
}

/* What follows the NUL stays as it was, and a string that fills its array has none. */
static void put_string(char *array, size_t size, const char *string)
{
	memcpy(array, string, strlen(string) < size ? strlen(string) + 1 : size);
}

static void make_sample(struct sample *sample)
{
	struct record *record = sample->record;

	memset(record, 'a', sizeof(*record));
	for (size_t i = 0; i < TRACE_COUNT(sample->numbers); i++) {
		const struct trace_field *field = number_field(i);

		sample->numbers[i] = random_number(field);
		memcpy((char *)record + field->offset, &sample->numbers[i], field->size);
	}
	for (size_t i = 0; i < STRINGS; i++)
		random_word(sample->strings[i], i == TINY ? sizeof(record->tiny) : WORD_MAX);
	put_string(record->tiny, sizeof(record->tiny), sample->strings[TINY]);
	put_string(record->fixed, sizeof(record->fixed), sample->strings[FIXED]);
	put_string(record->dynamic_bytes, sizeof(record->dynamic_bytes), sample->strings[DYNAMIC]);
	record->dynamic = (uint32_t)((strlen(sample->strings[DYNAMIC]) + 1) << 16 |
				     offsetof(struct record, dynamic_bytes));
	record->pointer = sample->strings[POINTER];
	sample->cpu = random_below(PORT_CPUS);
}

static bool compare(wide left, const char *relation, wide right)
{
	if (!strcmp(relation, "&"))
		return (left & right) != 0;
	if (!strcmp(relation, "!="))
		return left != right;
	return strchr(relation, left < right ? '<' : left > right ? '>' : '=');
}

static verdicts say_comparison(void)
{
	const char *relation = PICK("==", "!=", "<", "<=", ">", ">=", "&");
	size_t index = random_below(TRACE_COUNT(samples->numbers) + 1);
	bool of_cpu = index == TRACE_COUNT(samples->numbers);
	wide value = of_cpu	       ? (wide)random_below(PORT_CPUS + 2) - 1
		     : random_below(2) ? random_number(number_field(index))
				       : samples[random_below(RECORDS)].numbers[index];
	uint64_t magnitude = (uint64_t)(value < 0 ? -value : value);
	verdicts passed = 0;

	say_token(of_cpu ? PICK("CPU", "cpu", "common_cpu") : number_field(index)->name);
	say_token(relation);
	say("%s", value < 0 ? "-" : "");
	say(PICK("%lu", "%#lx", "%#lX", "%#lo"), magnitude);
	for (unsigned i = 0; i < RECORDS; i++)
		passed |= compare(of_cpu ? samples[i].cpu : samples[i].numbers[index], relation,
				  value)
			  << i;
	return passed;
}

/* `close` is the class's `]`. */
static bool in_class(const char *at, const char *close, unsigned char character)
{
	if (at == close)
		return false;
	if (at[1] == '-' && at + 2 < close)
		return (character >= (unsigned char)at[0] && character <= (unsigned char)at[2]) ||
		       in_class(at + 3, close, character);
	return character == (unsigned char)*at || in_class(at + 1, close, character);
}

/* Tries every length for every star. */
static bool naive_glob(const char *pattern, const char *string)
{
	if (*pattern == '*')
		return naive_glob(pattern + 1, string) ||
		       (*string && naive_glob(pattern, string + 1));
	if (!*pattern || !strcmp(pattern, "\\"))
		return !*string;
	if (!*string)
		return false;
	if (*pattern == '[') {
		bool negated = pattern[1] == '!';
		const char *first = pattern + 1 + negated;
		const char *close = *first ? strchr(first + 1, ']') : NULL;

		if (close)
			return in_class(first, close, (unsigned char)*string) != negated &&
			       naive_glob(close + 1, string + 1);
	}
	if (*pattern == '\\')
		return pattern[1] == *string && naive_glob(pattern + 2, string + 1);
	return (*pattern == '?' || *pattern == *string) && naive_glob(pattern + 1, string + 1);
}

/* Made from a string that occurs, so that it often nearly matches. */
static void random_glob(char *pattern, const char *model)
{
	pattern = stpcpy(pattern, PICK("", "", "", "*", "!"));
	for (; *model && random_below(8); model++) {
		if (random_below(3))
			*pattern++ = *model;
		else
			pattern =
				stpcpy(pattern, PICK("*", "*", "?", "[ab]", "[!a]", "[a-c]", "[]a]",
						     "[a-]", "[b-\xff]", "[", "[!", "\\", "\\*"));
	}
	stpcpy(pattern, PICK("", "*"));
}

static verdicts say_string_test(void)
{
	const char *relation = PICK("==", "!=", "~", "~");
	const char *quote = PICK("\"", "'");
	size_t index = random_below(STRINGS);
	const char *model = samples[random_below(RECORDS)].strings[random_below(4) ? index : FIXED];
	char pattern[8 * WORD_MAX];
	verdicts passed = 0;

	if (*relation == '~')
		random_glob(pattern, model);
	else
		stpcpy(pattern, model);
	say_token(string_names[index]);
	say_token(relation);
	say("%s%s%s", quote, pattern, quote);
	for (unsigned i = 0; i < RECORDS; i++) {
		const char *string = samples[i].strings[index];
		bool negated = *pattern == '!';

		if (*relation == '~')
			passed |= (naive_glob(pattern + negated, string) != negated) << i;
		else
			passed |= compare(strcmp(string, pattern), relation, 0) << i;
	}
	return passed;
}

static verdicts say_any_term(void)
{
	return random_below(3) ? say_comparison() : say_string_test();
}

static verdicts say_expression(unsigned *terms_left, unsigned depth);

static verdicts say_operand(unsigned *terms_left, unsigned depth)
{
	verdicts passed;

	if (!random_below(4)) {
		say_token("!");
		return ALL_RECORDS & ~say_operand(terms_left, depth);
	}
	if (depth < TRACE_FILTER_DEPTH_MAX && random_below(5) < 2) {
		say_token("(");
		passed = say_expression(terms_left, depth + 1);
		say_token(")");
		return passed;
	}
	--*terms_left;
	passed = say_any_term();
	say_token("");
	return passed;
}

static verdicts say_expression(unsigned *terms_left, unsigned depth)
{
	verdicts passed = say_operand(terms_left, depth);

	while (*terms_left && random_below(5) < 2) {
		say_token("&&");
		passed &= say_operand(terms_left, depth);
	}
	if (*terms_left && random_below(5) < 2) {
		say_token("||");
		passed |= say_expression(terms_left, depth);
	}
	return passed;
}

static verdicts say_whole_expression(void)
{
	unsigned terms_left = 40;

	return say_expression(&terms_left, 0);
}

static verdicts run(const struct trace_filter *filter)
{
	verdicts passed = 0;

	for (unsigned i = 0; i < RECORDS; i++) {
		port_cpu = samples[i].cpu;
		port_task_name = samples[i].strings[COMM];
		passed |= trace_filter_match(filter, samples[i].record, sizeof(struct record)) << i;
	}
	return passed;
}

static void start_round(unsigned seed)
{
	random_seed(seed);
	for (unsigned i = 0; i < RECORDS; i++)
		make_sample(&samples[i]);
	text[0] = '\0';
}

static void check_against(verdicts (*say_filter)(void), unsigned rounds)
{
	unsigned telling = 0;

	for (unsigned seed = 1; seed <= rounds; seed++) {
		struct trace_filter *filter;
		verdicts expected;

		start_round(seed);
		expected = say_filter();
		if (trace_filter_compile(&event, trace_span_of(text), &filter, &error))
			fail_msg("seed %u: %s: %s", seed, text, error.cause);
		if (run(filter) != expected)
			fail_msg("seed %u: %s passes %#x, not %#x", seed, text, run(filter),
				 expected);
		trace_filter_free(filter);
		telling += expected && expected != ALL_RECORDS;
	}
	/* Filters that pass all records or none would prove little. */
	assert_true(telling > rounds / 2);
}

static void numbers_of_every_size_sign_and_base_compare_as_integers(void **state)
{
	(void)state;
	check_against(say_comparison, 10000);
}

static void strings_and_globs_match_as_a_naive_matcher_says(void **state)
{
	(void)state;
	check_against(say_string_test, 20000);
}

static void nested_expressions_follow_the_precedence_of_c(void **state)
{
	(void)state;
	check_against(say_whole_expression, 10000);
}

/* The text has no terminator and no room around it, so the sanitizers see any stray access. */
static void a_damaged_filter_compiles_or_is_refused_with_a_place(void **state)
{
	long allocations = port_live_allocations;

	(void)state;
	for (unsigned seed = 1; seed <= 10000; seed++) {
		struct trace_filter *filter = NULL;
		size_t length;
		char *copy;

		start_round(seed);
		say_whole_expression();
		length = random_below(2) ? strlen(text) : 1 + random_below((uint32_t)strlen(text));
		copy = memcpy(malloc(length), text, length);
		for (unsigned i = random_below(3); i; i--)
			copy[random_below((uint32_t)length)] =
				*PICK("(", ")", "&", "|", "!", "\"", "'", "-", "0", ".", " ", "");
		error = (struct trace_error){ 0 };
		if (trace_filter_compile(&event, (struct trace_span){ copy, copy + length },
					 &filter, &error)) {
			assert_non_null(error.cause);
			assert_in_range(error.at - copy, 0, length + 1);
		} else {
			run(filter);
		}
		trace_filter_free(filter);
		free(copy);
	}
	assert_int_equal(port_live_allocations, allocations);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		instance_test(numbers_of_every_size_sign_and_base_compare_as_integers),
		instance_test(strings_and_globs_match_as_a_naive_matcher_says),
		instance_test(nested_expressions_follow_the_precedence_of_c),
		instance_test(a_damaged_filter_compiles_or_is_refused_with_a_place),
	};

	/* Each by itself, so that reading past its end is caught. */
	for (unsigned i = 0; i < RECORDS; i++)
		samples[i].record = malloc(sizeof(struct record));
	return cmocka_run_group_tests(tests, NULL, NULL);
}
