/* Time in nanoseconds. */
#ifndef LINUX_KTIME_H
#define LINUX_KTIME_H

#include <kernel/time.h>

#define ktime_get_ns() clock_ns()
#define ktime_get_real_ns() realtime_ns()

#endif
