/* From a description to the probes that it names. Naming a timer creates it. */
#include <ctype.h>
#include <dtrace/d_tree.h>
#include <fnmatch.h>
#include <string.h>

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

static struct d_probe *add_probe(struct d_script *script, const struct d_probe *model)
{
	struct d_probe *probe = &script->probes[script->probe_count++];

	*probe = *model;
	probe->base = probe;
	return probe;
}

static void add_if_timer(struct compiler *c, const char *name, struct d_position position)
{
	struct d_script *script = c->script;
	bool is_tick = strncmp(name, "tick-", strlen("tick-")) == 0;
	const char *rate;
	uint64_t period;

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
	period = d_period_ns(c, rate, position);
	if (period < PERIOD_MIN_NS)
		d_fail(c, position, "a timer fires at most %llu times a second",
		       SECOND / PERIOD_MIN_NS);
	add_probe(script, &(struct d_probe){ .kind = is_tick ? D_TICK : D_PROFILE,
					     .parts = { "profile", "", "", name },
					     .period_ns = period });
}

/* It exists only if the kernel has its base. */
static void derive(struct compiler *c, const struct d_derivation *derivation)
{
	enum d_part part = derivation->kind == D_TRACEPOINT ? D_NAME : D_FUNCTION;

	for (size_t i = 0; i < c->request->probe_count; i++) {
		const struct d_probe *base = &c->request->probes[i];
		struct d_probe *probe;

		if (base->kind != derivation->kind || *base->parts[part] != *derivation->base ||
		    strcmp(base->parts[part], derivation->base) != 0)
			continue;
		probe = add_probe(c->script, base);
		probe->base = base;
		probe->derived = derivation;
		probe->parts[D_PROVIDER] = derivation->provider;
		probe->parts[D_MODULE] = probe->parts[D_FUNCTION] = "";
		probe->parts[D_NAME] = derivation->name;
		return;
	}
}

void d_gather_probes(struct compiler *c)
{
	struct d_script *script = c->script;

	c->probe_capacity =
		COUNT_OF(own_probes) + c->request->probe_count + d_derivation_count + TIMERS_MAX;
	script->probes = d_allocate(c, c->probe_capacity * sizeof(*script->probes));
	for (size_t i = 0; i < COUNT_OF(own_probes); i++)
		add_probe(script, &own_probes[i]);
	for (size_t i = 0; i < c->request->probe_count; i++)
		add_probe(script, &c->request->probes[i]);
	for (size_t i = 0; i < d_derivation_count; i++)
		derive(c, &d_derivations[i]);
	for (size_t i = 0; i < COUNT_OF(usual_timers); i++)
		add_if_timer(c, usual_timers[i], c->token.position);
}

/* Other systems' scripts have other names for the timers' provider and for the kernel. */
static bool is_alias(const struct d_probe *probe, enum d_part part, const char *pattern)
{
	const char *module = probe->parts[D_MODULE];

	if (part == D_PROVIDER)
		return probe->kind == D_TICK && strcmp(pattern, "tick") == 0;
	return part == D_MODULE && strcmp(pattern, "vmlinux") == 0 &&
	       (!*module || strcmp(module, "kernel") == 0);
}

static bool matches(const struct d_probe *probe, const char *const *patterns)
{
	for (int part = 0; part < D_PARTS; part++) {
		const char *pattern = patterns[part];

		if (*pattern && fnmatch(pattern, probe->parts[part], 0) != 0 &&
		    !is_alias(probe, part, pattern))
			return false;
	}
	return true;
}

static bool has_provider(const struct d_script *script, const char *pattern)
{
	for (size_t i = 0; i < script->probe_count; i++) {
		if (matches(&script->probes[i], (const char *[D_PARTS]){ pattern, "", "", "" }))
			return true;
	}
	return false;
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
	if (found || c->script->options.allow_unmatched)
		return added;
	if (!has_provider(c->script, patterns[D_PROVIDER]))
		d_fail(c, position, "%s does not match any probes: there is no provider %s",
		       description, patterns[D_PROVIDER]);
	d_fail(c, position, "probe description %s:%s:%s:%s does not match any probes",
	       patterns[D_PROVIDER], patterns[D_MODULE], patterns[D_FUNCTION], patterns[D_NAME]);
}
