/* Random numbers. */
#ifndef KERNEL_RANDOM_H
#define KERNEL_RANDOM_H

#include <kernel/types.h>

/* Call on one CPU with interrupts off, or others' exactly repeating work passes for jitter. */
void random_init(void);
/* Context: task or interrupt. */
void random_bytes(void *buffer, size_t length);
/* Makes all later bytes depend on `data` too. */
void random_mix(const void *data, size_t length);

#endif
