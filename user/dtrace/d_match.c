/* From a description to the probes that it names. Naming a timer creates it. */
#include <ctype.h>
#include <dtrace/d_tree.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#define SECOND 1000000000ULL
#define PERIOD_MIN_NS 200000
#define DESCRIPTION_MAX 255

static const struct d_probe own_probes[] = {
	{ .kind = D_BEGIN, .parts = { "dtrace", "", "", "BEGIN" } },
	{ .kind = D_END, .parts = { "dtrace", "", "", "END" } },
};

/* These exist unasked, so that a listing shows what a timer's name is like. */
static const char *const usual_timers[] = {
	"profile-97", "profile-199", "profile-499", "profile-997", "profile-1999",
	"tick-1",     "tick-10",     "tick-100",    "tick-1000",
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

static uint64_t parse_period(struct compiler *c, const char *rate, struct d_position position)
{
	char *suffix;
	uint64_t number = strtoull(rate, &suffix, 10), period;

	for (size_t i = 0; i < COUNT_OF(units); i++) {
		uint64_t unit = units[i].ns;

		if (strcmp(suffix, units[i].suffix) != 0 &&
		    strcmp(suffix, units[i].long_suffix) != 0)
			continue;
		if (!number || (unit && number > INT64_MAX / unit))
			d_fail(c, position, "the rate %s is out of range", rate);
		period = unit ? number * unit : SECOND / number;
		if (period < PERIOD_MIN_NS)
			d_fail(c, position, "a timer fires at most %llu times a second",
			       SECOND / PERIOD_MIN_NS);
		return period;
	}
	d_fail(c, position, "unknown unit '%s': use hz, ns, us, ms, s, m, h or d", suffix);
}

static void add_if_timer(struct compiler *c, const char *name, struct d_position position)
{
	struct d_script *script = c->script;
	bool is_tick = strncmp(name, "tick-", strlen("tick-")) == 0;
	const char *rate;

	if (!is_tick && strncmp(name, "profile-", strlen("profile-")) != 0)
		return;
	rate = strchr(name, '-') + 1;
	if (!isdigit((unsigned char)*rate) || strpbrk(rate, "*?["))
		return;
	for (size_t i = 0; i < script->probe_count; i++) {
		if (strcmp(script->probes[i].parts[D_NAME], name) == 0)
			return;
	}
	if (script->probe_count == c->probe_capacity)
		d_fail(c, position, "more than %d timers", TIMERS_MAX);
	script->probes[script->probe_count] = (struct d_probe){
		.kind = is_tick ? D_TICK : D_PROFILE,
		.parts = { "profile", "", "", name },
		.period_ns = parse_period(c, rate, position),
	};
	script->probe_count++;
}

void d_gather_probes(struct compiler *c)
{
	struct d_script *script = c->script;

	c->probe_capacity = COUNT_OF(own_probes) + c->request->probe_count + TIMERS_MAX;
	script->probes = d_allocate(c, c->probe_capacity * sizeof(*script->probes));
	for (size_t i = 0; i < COUNT_OF(own_probes); i++)
		script->probes[script->probe_count++] = own_probes[i];
	for (size_t i = 0; i < c->request->probe_count; i++)
		script->probes[script->probe_count++] = c->request->probes[i];
	for (size_t i = 0; i < COUNT_OF(usual_timers); i++)
		add_if_timer(c, usual_timers[i], c->token.position);
}

static bool matches(const struct d_probe *probe, const char *const *patterns)
{
	for (int part = 0; part < D_PARTS; part++) {
		const char *pattern = patterns[part];

		if (part == D_PROVIDER && probe->kind == D_TICK && strcmp(pattern, "tick") == 0)
			continue;
		if (*pattern && fnmatch(pattern, probe->parts[part], 0) != 0)
			return false;
	}
	return true;
}

size_t d_match(struct compiler *c, struct clause *clause, const char *description,
	       struct d_position position)
{
	const char *patterns[D_PARTS] = { "", "", "", "" };
	char *text = d_copy_text(c, description, strlen(description));
	int part = c->request->sources[position.source].last_part;
	size_t added = 0;
	bool found = false;

	if (strlen(text) > DESCRIPTION_MAX)
		d_fail(c, position, "the description is over %d bytes", DESCRIPTION_MAX);
	for (char *colon; (colon = strrchr(text, ':')); part--) {
		if (part == D_PROVIDER)
			d_fail(c, position, "the description %s has too many parts", description);
		patterns[part] = colon + 1;
		*colon = '\0';
	}
	patterns[part] = text;
	add_if_timer(c, patterns[D_NAME], position);

	for (size_t i = 0; i < c->script->probe_count; i++) {
		struct d_probe *probe = &c->script->probes[i];

		if (!matches(probe, patterns))
			continue;
		added += !clause->probes[i];
		found = probe->matched = clause->probes[i] = true;
	}
	if (!found)
		d_fail(c, position, "probe description %s:%s:%s:%s does not match any probes",
		       patterns[D_PROVIDER], patterns[D_MODULE], patterns[D_FUNCTION],
		       patterns[D_NAME]);
	return added;
}
