/* Preemption, and the context that code runs in. */
#ifndef LINUX_PREEMPT_H
#define LINUX_PREEMPT_H

#include <kernel/preempt.h>

#define in_task() (!in_interrupt())
#define in_atomic() (preempt_count() || in_interrupt())

#endif
