/* The gathering of timing jitter, on simulated clocks. */
#include "../../kernel/drivers/jitter.h"
#include "support.h"

#define BOOTS 200

static struct machine {
	uint64_t step;		  /* what the clock moves by */
	uint64_t round_cost;	  /* in cycles, as all the times here */
	int noise_odds;		  /* one round in this many takes a few cycles more; 0 for none */
	int quiet_from, quiet_to; /* the timings that have no noise */
	uint64_t now;
	int timings, rounds;
} machine;

static uint64_t time_work(uint32_t *pool, int rounds)
{
	bool quiet = machine.timings >= machine.quiet_from && machine.timings < machine.quiet_to;
	uint64_t start = machine.now;

	for (int i = 0; i < rounds; i++) {
		machine.now += machine.round_cost;
		if (machine.noise_odds && !quiet && random() % machine.noise_odds == 0)
			machine.now += random() % 16;
	}
	machine.timings++;
	machine.rounds += rounds;
	*pool += 1;
	return (machine.now / machine.step - start / machine.step) * machine.step;
}

static bool gathers(struct machine model)
{
	uint32_t pool = 0;
	bool enough;

	machine = model;
	enough = gather_jitter(time_work, &pool);
	assert_int_equal(pool, machine.timings);
	return enough;
}

static void a_fine_clock_needs_only_short_work(void **state)
{
	(void)state;
	assert_true(gathers((struct machine){ .step = 1, .round_cost = 1300, .noise_odds = 1 }));
	assert_in_range(machine.rounds, JITTER_SAMPLES, 2 * JITTER_SAMPLES);
}

static void longer_work_shows_jitter_that_a_coarse_clock_hides(void **state)
{
	(void)state;
	for (int boot = 0; boot < BOOTS; boot++)
		assert_true(gathers((struct machine){ .step = 20 + boot % 20,
						      .round_cost = boot % 2 ? 25 + boot : 1300,
						      .noise_odds = 4 }));
}

static void a_quiet_spell_does_not_end_the_gathering(void **state)
{
	(void)state;
	for (int from = 200; from < 2000; from += 100)
		assert_true(gathers((struct machine){ .step = 1,
						      .round_cost = 1300,
						      .noise_odds = 1,
						      .quiet_from = from,
						      .quiet_to = from + 10000 }));
}

static void a_clock_without_jitter_is_given_up_soon(void **state)
{
	static const struct machine exact[] = {
		{ .step = 1, .round_cost = 0 },
		{ .step = 1, .round_cost = 300 },
		{ .step = 36, .round_cost = 300 },
	};

	(void)state;
	for (size_t i = 0; i < sizeof(exact) / sizeof(*exact); i++) {
		assert_false(gathers(exact[i]));
		assert_in_range(machine.rounds, 1, 100000);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_fine_clock_needs_only_short_work),
		cmocka_unit_test(longer_work_shows_jitter_that_a_coarse_clock_hides),
		cmocka_unit_test(a_quiet_spell_does_not_end_the_gathering),
		cmocka_unit_test(a_clock_without_jitter_is_given_up_soon),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
