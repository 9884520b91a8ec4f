/* The calls that set scheduling policies. */
#ifndef UAPI_SCHED_POLICY_H
#define UAPI_SCHED_POLICY_H

#include <kernel/types.h>
#include <uapi/sched.h>

#define SCHED_BATCH 3
#define SCHED_IDLE 5
#define SCHED_DEADLINE 6
#define SCHED_RESET_ON_FORK 0x40000000 /* added to a policy */

#define SCHED_REALTIME_MIN 1
#define SCHED_REALTIME_MAX 99

struct sched_param {
	int sched_priority;
};

#define SCHED_FLAG_RESET_ON_FORK 0x01
#define SCHED_FLAG_KEEP_POLICY 0x08
#define SCHED_FLAG_KEEP_PARAMS 0x10

#define SCHED_ATTR_SIZE_VER0 48

struct sched_attr {
	u32 size;
	u32 sched_policy;
	u64 sched_flags;
	s32 sched_nice;
	u32 sched_priority;
	u64 sched_runtime, sched_deadline, sched_period;
	u32 sched_util_min, sched_util_max;
};

_Static_assert(offsetof(struct sched_attr, sched_util_min) == SCHED_ATTR_SIZE_VER0, "Linux's ABI");

#endif
