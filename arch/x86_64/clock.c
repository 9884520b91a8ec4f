/* Measures the TSC and the local APIC's timer against ACPI's, and reads the date. */
#include "x86.h"

#include <arch/io.h>
#include <arch/machine.h>
#include <kernel/printk.h>
#include <kernel/time.h>

#define ACPI_TIMER_HZ 3579545UL
#define ACPI_TIMER_MASK 0xffffffU
#define CALIBRATION_TICKS (ACPI_TIMER_HZ / 125) /* 8 ms */
#define SAMPLE_ATTEMPTS 16
/* Fewer cycles than the ACPI timer's 4.7 s period holds, on any TSC of 500 MHz or more. */
#define CALIBRATION_CYCLES_MAX (1UL << 31)

#define TIMER_SCALE_SHIFT 24

#define RTC_INDEX 0x70
#define RTC_DATA 0x71
#define RTC_STATUS_A 0x0a
#define RTC_STATUS_B 0x0b
#define RTC_UPDATING 0x80
#define RTC_24_HOURS 0x02
#define RTC_BINARY 0x04
#define RTC_AFTERNOON 0x80
#define RTC_CENTURY_BASE 2000

enum rtc_register {
	SECOND = 0,
	MINUTE = 2,
	HOUR = 4,
	DAY = 7,
	MONTH = 8,
	YEAR = 9
};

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

	/* Late by more than the calibration's error: an early interrupt would need a second one. */
	apic_timer_start(count + count / 512 + 1);
}

static u8 rtc_read(u8 index)
{
	outb(RTC_INDEX, index);
	return inb(RTC_DATA);
}

static unsigned int rtc_decode(u8 value, u8 format)
{
	return format & RTC_BINARY ? value : (value >> 4) * 10 + (value & 0xf);
}

static u64 days_since_1970(unsigned int year, unsigned int month, unsigned int day)
{
	static const u16 days_before[] = { 0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334 };
	/* Every fourth year is a leap year throughout the range that the RTC can express. */
	unsigned int leap_days = (year - 1968 - (month <= 2)) / 4;

	return (year - 1970) * 365 + leap_days + days_before[(month - 1) % 12] + day - 1;
}

static u64 rtc_seconds_once(void)
{
	u8 format = rtc_read(RTC_STATUS_B), raw_hour;
	u64 days, hour;

	while (rtc_read(RTC_STATUS_A) & RTC_UPDATING)
		cpu_relax();
	days = days_since_1970(RTC_CENTURY_BASE + rtc_decode(rtc_read(YEAR), format),
			       rtc_decode(rtc_read(MONTH), format),
			       rtc_decode(rtc_read(DAY), format));
	raw_hour = rtc_read(HOUR);
	hour = rtc_decode(raw_hour & ~RTC_AFTERNOON, format);
	if (!(format & RTC_24_HOURS))
		hour = hour % 12 + (raw_hour & RTC_AFTERNOON ? 12 : 0);
	return ((days * 24 + hour) * 60 + rtc_decode(rtc_read(MINUTE), format)) * 60 +
	       rtc_decode(rtc_read(SECOND), format);
}

/* Two readings that agree were not torn by an update. */
static u64 rtc_seconds(void)
{
	u64 previous, seconds = rtc_seconds_once();

	do {
		previous = seconds;
		seconds = rtc_seconds_once();
	} while (seconds != previous);
	return seconds;
}

void clock_init(void)
{
	calibrate();
	time_init(rtc_seconds());
}
