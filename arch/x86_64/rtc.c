/* The date, from the battery-backed clock. */
#include "x86.h"
#include <arch/io.h>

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
u64 rtc_seconds(void)
{
	u64 previous, seconds = rtc_seconds_once();

	do {
		previous = seconds;
		seconds = rtc_seconds_once();
	} while (seconds != previous);
	return seconds;
}
