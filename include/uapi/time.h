/* Time values and clocks, as Linux lays them out on x86_64. */
#ifndef UAPI_TIME_H
#define UAPI_TIME_H

struct timespec {
	long tv_sec, tv_nsec;
};

struct timeval {
	long tv_sec, tv_usec;
};

struct itimerval {
	struct timeval it_interval, it_value;
};

struct timezone {
	int tz_minuteswest, tz_dsttime;
};

/* The names under which these appear in the formats of Linux's system call events. */
#define __kernel_timespec timespec
#define __kernel_old_timeval timeval
#define __kernel_old_itimerval itimerval
typedef long __kernel_old_time_t;

#define CLOCK_REALTIME 0
#define CLOCK_MONOTONIC 1
#define CLOCK_PROCESS_CPUTIME_ID 2
#define CLOCK_THREAD_CPUTIME_ID 3
#define CLOCK_MONOTONIC_RAW 4
#define CLOCK_REALTIME_COARSE 5
#define CLOCK_MONOTONIC_COARSE 6
#define CLOCK_BOOTTIME 7
#define CLOCK_TAI 11

#define TIMER_ABSTIME 1

#define ITIMER_REAL 0
#define ITIMER_VIRTUAL 1
#define ITIMER_PROF 2
#define ITIMER_COUNT 3

#endif
