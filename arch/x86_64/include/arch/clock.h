/* The time stamp counter as a clock. */
#ifndef ARCH_CLOCK_H
#define ARCH_CLOCK_H

#include <arch/cpu.h>

#define TSC_SCALE_SHIFT 32

/* Immutable after calibration; until then the clock reads zero. */
struct tsc_clock {
	u64 origin; /* the counter at boot */
	u64 scale;  /* nanoseconds per cycle << TSC_SCALE_SHIFT */
	u64 hz;
};

extern struct tsc_clock tsc_clock;

/* Nanoseconds since boot. Context: any. */
static inline u64 clock_ns(void)
{
	return (unsigned __int128)(rdtsc() - tsc_clock.origin) * tsc_clock.scale >> TSC_SCALE_SHIFT;
}

#endif
