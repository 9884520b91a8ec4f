/* The load averages. */
#ifndef POSIX_LOAD_H
#define POSIX_LOAD_H

#include <kernel/types.h>

/* The 1, 5 and 15 minute load averages, as fractions of LOAD_ONE. */
#define LOAD_ONE 65536
void load_get(unsigned long load[3]);

#endif
