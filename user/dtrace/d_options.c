/* The options of -x and #pragma D option, and the rates that they share with timers. */
#include <ctype.h>
#include <dtrace/d_tree.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define KIB 1024U
#define COUNT_MAX (KIB * KIB * KIB)
#define FRAMES_MAX 127
#define BUFFER_SIZE_MIN (8 * KIB)
/* A map takes all its memory at once, where DTrace's sizes are only a budget that all share. */
#define BUDGET_PER_ENTRY KIB
#define BUDGET_ENTRIES_MAX (16 * KIB)

static const struct d_options defaults = {
	.buffer_size = 256 * KIB,
	.aggregation_entries = 4 * KIB,
	.variable_entries = KIB,
	.string_size = 256,
	.stack_frames = 20,
	.user_stack_frames = 20,
	.read_interval_ms = 100,
};

#define AT(member) offsetof(struct d_options, member)

static const struct option {
	const char *name;
	size_t offset;
	enum {
		FLAG,
		NUMBER,
		BUFFER,
		BUDGET,
		RATE
	} kind;
	uint32_t least, most;
} options[] = {
	{ "quiet", AT(quiet), FLAG, 0, 0 },
	{ "flowindent", AT(flow_indent), FLAG, 0, 0 },
	{ "destructive", AT(destructive), FLAG, 0, 0 },
	{ "defaultargs", AT(default_arguments), FLAG, 0, 0 },
	{ "argref", AT(spare_arguments), FLAG, 0, 0 },
	{ "zdefs", AT(allow_unmatched), FLAG, 0, 0 },
	{ "aggsortkey", AT(sort_by_key), FLAG, 0, 0 },
	{ "aggsortrev", AT(sort_reversed), FLAG, 0, 0 },
	{ "aggsortpos", AT(sort_column), NUMBER, 0, D_JOINED_MAX - 1 },
	{ "aggsortkeypos", AT(sort_key), NUMBER, 0, D_KEY_SIZE_MAX / WORD },
	{ "bufsize", AT(buffer_size), BUFFER, 1, COUNT_MAX },
	{ "aggentries", AT(aggregation_entries), NUMBER, 1, COUNT_MAX },
	{ "dynvarentries", AT(variable_entries), NUMBER, 1, COUNT_MAX },
	{ "aggsize", AT(aggregation_entries), BUDGET, 1, COUNT_MAX },
	{ "dynvarsize", AT(variable_entries), BUDGET, 1, COUNT_MAX },
	{ "strsize", AT(string_size), NUMBER, D_NAME_SIZE, D_STRING_SIZE_MAX },
	{ "stackframes", AT(stack_frames), NUMBER, 1, FRAMES_MAX },
	{ "ustackframes", AT(user_stack_frames), NUMBER, 1, FRAMES_MAX },
	/* One reader does all that DTrace does at these four rates. */
	{ "switchrate", AT(read_interval_ms), RATE, 0, 0 },
	{ "aggrate", AT(read_interval_ms), RATE, 0, 0 },
	{ "statusrate", AT(read_interval_ms), RATE, 0, 0 },
	{ "cleanrate", AT(read_interval_ms), RATE, 0, 0 },
};

/* A unit of 0 makes the number a frequency. */
static const struct {
	const char *suffix, *long_suffix;
	uint64_t ns;
} units[] = {
	{ "", "hz", 0 },
	{ "ns", "nsec", 1 },
	{ "us", "usec", SECOND / 1000000 },
	{ "ms", "msec", SECOND / 1000 },
	{ "s", "sec", SECOND },
	{ "m", "min", SECOND * 60 },
	{ "h", "hour", SECOND * 60 * 60 },
	{ "d", "day", SECOND * 60 * 60 * 24 },
};

uint64_t d_period_ns(struct compiler *c, const char *rate, struct d_position position)
{
	char *suffix;
	uint64_t number = strtoull(rate, &suffix, 10);

	for (size_t i = 0; i < COUNT_OF(units); i++) {
		uint64_t unit = units[i].ns;

		if (strcasecmp(suffix, units[i].suffix) != 0 &&
		    strcasecmp(suffix, units[i].long_suffix) != 0)
			continue;
		if (!number || (unit && number > INT64_MAX / unit))
			d_fail(c, position, "the rate %s is out of range", rate);
		return unit ? number * unit : SECOND / number;
	}
	d_fail(c, position, "unknown unit '%s': use hz, ns, us, ms, s, m, h or d", suffix);
}

static uint32_t parse_size(struct compiler *c, const struct option *option, const char *text,
			   struct d_position position)
{
	static const char prefixes[] = "kmg";
	char *end;
	uint64_t number = strtoull(text, &end, 10);
	const char *prefix = *end ? strchr(prefixes, tolower((unsigned char)*end)) : NULL;

	if (prefix && number <= COUNT_MAX) {
		number <<= 10 * (prefix - prefixes + 1);
		end += 1 + (tolower((unsigned char)end[1]) == 'b');
	}
	if (end == text || *end || number < option->least || number > option->most)
		d_fail(c, position, "the option %s takes a number from %u to %u", option->name,
		       option->least, option->most);
	return number;
}

static uint32_t clamp(uint64_t value, uint32_t least, uint32_t most)
{
	value = value < most ? value : most;
	return value > least ? value : least;
}

static uint32_t new_value(struct compiler *c, const struct option *option, uint32_t old,
			  const char *text, struct d_position position)
{
	uint32_t number, size = BUFFER_SIZE_MIN;

	if (!text != (option->kind == FLAG))
		d_fail(c, position, "the option %s %s value", option->name,
		       text ? "takes no" : "needs a");
	if (!text)
		return true;
	if (option->kind == RATE)
		return clamp(d_period_ns(c, text, position) / (SECOND / 1000), 1, old);
	number = parse_size(c, option, text, position);
	if (option->kind == BUDGET)
		return clamp(number / BUDGET_PER_ENTRY, old, BUDGET_ENTRIES_MAX);
	if (option->kind == NUMBER)
		return number;
	while (size < number)
		size *= 2;
	return size;
}

void d_set_option(struct compiler *c, const char *setting, struct d_position position)
{
	size_t length = strcspn(setting, "=");

	for (const struct option *option = options; option < options + COUNT_OF(options);
	     option++) {
		uint32_t *value = (uint32_t *)((char *)&c->script->options + option->offset);

		if (strlen(option->name) != length || memcmp(option->name, setting, length) != 0)
			continue;
		*value = new_value(c, option, *value, setting[length] ? setting + length + 1 : NULL,
				   position);
		return;
	}
	d_fail(c, position, "the option '%.*s' is not supported", (int)length, setting);
}

void d_default_options(struct compiler *c)
{
	c->script->options = defaults;
}
