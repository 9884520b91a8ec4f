/*
 * The write path, compiled as for a kernel, with interrupts after every instruction and after every
 * pair of instructions. script.h has the notation. An argument chooses scenes by a pattern.
 */
#include "explore.h"
#include "ledger.h"
#include "script.h"
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <stdio.h>
#include <stdlib.h>

/* No path from a site to its ring, nor any read, has fewer instructions. */
#define RUNS_MIN 40

struct scene {
	const char *name, *script;
	unsigned losses; /* the kinds that its runs have between them: no more, and no fewer */
};

/* Two h fill a page but for room for one s or two, and four fill the ring. */
static const struct scene quick[] = {
	{ "the fast path", "s s(s)", 0 },
	{ "the first record", "s(s)", 0 },
	{ "long headers", "m m(m)", 0 },
	{ "a reader sees no open record", "s s(R s R i)", 0 },
	{ "the interrupt opens a page", "h s(h h R)", 0 },
	{ "the writer opens a page", "hh h(s R)", 0 },
	{ "both open a page", "hh h(h R)", 0 },
	{ "the reader has the open page", "h R s(h h R h)", 0 },
	{ "both overwrite", "hhhh h(h)", OVERWROTE },
	{ "the reader takes the page to be overwritten", "hhhh h(R h)", OVERWROTE },
	{ "the interrupt goes all the way round", "hhhh h(hhhh hhhh)", OVERWROTE | DROPPED },
	{ "round from the fast path", "s s(hhhh hhhh)", OVERWROTE | DROPPED },
	{ "a full ring", "d hhhh h(s)", DROPPED },
	{ "a full ring that is then read", "d hhhh h(s R s)", DROPPED },
	{ "the last room", "d hhh h(h)", DROPPED },
	{ "the writer is too large", "s x(s R)", DROPPED },
	{ "the interrupt is too large", "s s(x s)", DROPPED },
	{ "a drop as a page is opened", "x s(x)", DROPPED },
	{ "time is extended", "s t s(s)", 0 },
	{ "time is extended meanwhile", "s s(t s t)", 0 },
	{ "an extension does not fit", "hh ss t s(t s)", 0 },
	{ "another clock", "c s s(s)", 0 },
	{ "a filter keeps both", "? s s(s)", 0 },
	{ "a filter discards the writer", "? s f(s F)", 0 },
	{ "records take the slow path", "? s m(F m f)", 0 },
	{ "a slow-path record is discarded", "? s F(m)", 0 },
	{ "a clear begins", "s s(g s)", DISCARDED },
	{ "a read is overtaken", "hhhh r(hhh)", OVERWROTE },
	{ "a read as its page is finished", "h R r(h h)", 0 },
	{ "an iterator is overtaken", "hhhh i(hhh)", OVERWROTE },
	{ "three levels on the fast path", "s s(s(s))", 0 },
	{ "three levels overwrite", "hhhh h(h(h))", OVERWROTE | DROPPED },
	{ "a drop and then a record as a page is opened", "x s(x)(s)", DROPPED },
	{ "an old note meets its position again", "s(hhh) x(s) s", OVERWROTE | DROPPED },
};

static const struct scene torture[] = {
	{ "three levels open a page", "hh h(s(h R))", 0 },
	{ "three levels go round", "hhhh h(h(hhhh hh))", OVERWROTE | DROPPED },
	{ "three levels in a full ring", "d hhhh h(s(s R s))", DROPPED },
	{ "three levels drop", "x s(x(s))", DROPPED },
	{ "three levels with a drop innermost", "x s(s(x s))", DROPPED },
	{ "three levels extend time", "s t s(t s(t s))", 0 },
	{ "three levels use scratch space", "? s m(F(m))", 0 },
	{ "three levels meet a clear", "s s(s(g s))", DISCARDED },
	{ "two interrupts and a reader", "hhhh h(h R)(hh R)", OVERWROTE },
	{ "two interrupts go round", "s s(hhhh)(hhhh)", OVERWROTE | DROPPED },
	{ "an iterator is overtaken twice", "hhhh i(h)(hh)", OVERWROTE },
	{ "a read is overtaken twice", "hhhh r(h)(hh)", OVERWROTE },
	{ "two drops and a record as a page is opened", "x s(x)(x s)", DROPPED },
};

static void holds_wherever_interrupts_land(void **state)
{
	const struct scene *scene = *state;
	struct exploration found = explore(script_play, scene->script);

	printf("# %lu runs\n", found.runs);
	assert_true(found.runs >= RUNS_MIN);
	assert_int_equal(found.results, scene->losses);
}

static int report(void **state)
{
	(void)state;
	explore_report();
	return 0;
}

static int run_scenes(const char *name, const struct scene *scenes, size_t count)
{
	struct CMUnitTest tests[count];

	for (size_t i = 0; i < count; i++)
		tests[i] = (struct CMUnitTest){ scenes[i].name, holds_wherever_interrupts_land,
						NULL, report, (void *)&scenes[i] };
	return cmocka_run_group_tests_name(name, tests, NULL, NULL);
}

int main(int argc, char **argv)
{
	if (argc > 1)
		cmocka_set_test_filter(argv[1]);

	int failed = run_scenes("quick", quick, TRACE_COUNT(quick));

	if (getenv("TRACEKERN_TORTURE"))
		failed += run_scenes("torture", torture, TRACE_COUNT(torture));
	return failed != 0;
}
