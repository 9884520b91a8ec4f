/* Time in ticks. */
#ifndef LINUX_JIFFIES_H
#define LINUX_JIFFIES_H

#include <kernel/time.h>

#define jiffies (clock_ns() / TICK_NS)

#define msecs_to_jiffies(milliseconds) DIV_ROUND_UP((milliseconds)*NSEC_PER_MSEC, TICK_NS)
#define jiffies_to_msecs(ticks) ((unsigned int)((ticks)*TICK_NS / NSEC_PER_MSEC))

#endif
