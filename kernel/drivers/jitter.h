/* Decides when the timings of some work hold enough jitter for a seed. */
#ifndef DRIVERS_JITTER_H
#define DRIVERS_JITTER_H

#include <stdbool.h>
#include <stdint.h>

#define JITTER_SAMPLES 2048 /* 256 bits, if an irregular timing holds an eighth of one */
#define JITTER_TRIAL 8192   /* the rounds that each length of work gets */
#define JITTER_REWARD 8	    /* the further timings that an irregular one earns it */
#define JITTER_ROUNDS_MAX 512

/*
 * A TSC may move in steps of 10 ns or more. Rounding alone then gives two values, so a timing is
 * irregular only if it is a third; and the work grows while the steps hide its jitter.
 */
static inline bool gather_jitter(uint64_t (*time_work)(uint32_t *pool, int rounds), uint32_t *pool)
{
	uint64_t previous = 0, older = 0;
	int missing = JITTER_SAMPLES;

	for (int rounds = 1; rounds <= JITTER_ROUNDS_MAX; rounds *= 8) {
		for (int left = JITTER_TRIAL / rounds; left && missing; left--) {
			uint64_t spent = time_work(pool, rounds);

			if (spent == previous || spent == older)
				continue;
			older = previous;
			previous = spent;
			missing--;
			left += JITTER_REWARD;
		}
	}
	return !missing;
}

#endif
