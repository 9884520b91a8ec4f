/* Measures the TSC and the local APIC's timer against ACPI's. */
#include "x86.h"

#include <arch/io.h>
#include <arch/machine.h>
#include <kernel/time.h>

#define ACPI_TIMER_HZ 3579545UL
#define ACPI_TIMER_MASK 0xffffffU
#define CALIBRATION_TICKS (ACPI_TIMER_HZ / 125) /* 8 ms */
#define SAMPLE_ATTEMPTS 16
/* Fewer cycles than the ACPI timer's 4.7 s period holds, on any TSC of 500 MHz or more. */
#define CALIBRATION_CYCLES_MAX (1UL << 31)

#define TIMER_SCALE_SHIFT 24

/* The three counters at one moment. */
struct sample {
	u64 tsc;
	u32 acpi, apic;
};

struct tsc_clock tsc_clock;
static u64 timer_scale; /* APIC timer counts per ns << TIMER_SCALE_SHIFT */

/* The host may deschedule us in the middle of any attempt, so the quickest one counts. */
static struct sample take_sample(void)
{
	struct sample best = { 0 };
	u64 shortest = ULONG_MAX;

	for (int i = 0; i < SAMPLE_ATTEMPTS; i++) {
		u64 before = rdtsc();
		u32 acpi_count = inl(acpi.timer_port), apic_count = apic_timer_count();
		u64 spent = rdtsc() - before;

		if (spent < shortest) {
			shortest = spent;
			best = (struct sample){ before + spent / 2, acpi_count, apic_count };
		}
	}
	return best;
}

static void calibrate(void)
{
	struct sample start, end;
	u64 ns;

	do {
		apic_timer_start(UINT_MAX);
		start = take_sample();
		while (((inl(acpi.timer_port) - start.acpi) & ACPI_TIMER_MASK) < CALIBRATION_TICKS)
			;
		end = take_sample();
	} while (end.tsc - start.tsc > CALIBRATION_CYCLES_MAX);
	apic_timer_start(0);

	ns = ((end.acpi - start.acpi) & ACPI_TIMER_MASK) * NSEC_PER_SEC / ACPI_TIMER_HZ;
	timer_scale = ((u64)(start.apic - end.apic) << TIMER_SCALE_SHIFT) / ns;
	tsc_clock.hz = (end.tsc - start.tsc) * NSEC_PER_SEC / ns;
	tsc_clock.origin = start.tsc;
	tsc_clock.scale = (NSEC_PER_SEC << TSC_SCALE_SHIFT) / tsc_clock.hz;
}

void arch_program_timer(u64 delay)
{
	u64 count = delay * timer_scale >> TIMER_SCALE_SHIFT;

	/* Late by more than the calibration's error: an early interrupt would need another. */
	apic_timer_start(count + count / 512 + 1);
}

void clock_init(void)
{
	calibrate();
	time_init(rtc_seconds());
}
