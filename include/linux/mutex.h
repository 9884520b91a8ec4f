/* Mutexes. */
#ifndef LINUX_MUTEX_H
#define LINUX_MUTEX_H

#include <kernel/mutex.h>

static inline void mutex_init(struct mutex *mutex)
{
	*mutex = (struct mutex){ 0 };
}

#endif
