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
	u64 low = rdtsc() - tsc_clock.origin, high;

	/* Given a 128-bit product, GCC keeps both halves alive and spills them. */
	__asm__("mulq %2; shrdq %3, %1, %0"
		: "+a"(low), "=&d"(high)
		: "m"(tsc_clock.scale), "i"(TSC_SCALE_SHIFT)
		: "cc");
	return low;
}

#endif
