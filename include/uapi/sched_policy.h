/* Scheduling policies. */
#ifndef UAPI_SCHED_POLICY_H
#define UAPI_SCHED_POLICY_H

#include <uapi/sched.h>

#define SCHED_NORMAL 0
#define SCHED_FIFO 1
#define SCHED_RR 2
#define SCHED_BATCH 3
#define SCHED_IDLE 5
#define SCHED_DEADLINE 6

#define SCHED_REALTIME_MIN 1
#define SCHED_REALTIME_MAX 99

struct sched_param {
	int sched_priority;
};

#endif
