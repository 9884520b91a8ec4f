/* Random bytes. */
#ifndef LINUX_RANDOM_H
#define LINUX_RANDOM_H

#include <kernel/random.h>

#define get_random_bytes random_bytes

#endif
