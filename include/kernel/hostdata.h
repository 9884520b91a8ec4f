/* The bulk channel to the host, for the kernel's own use. Context: task. */
#ifndef KERNEL_HOSTDATA_H
#define KERNEL_HOSTDATA_H

#include <kernel/types.h>
#include <uapi/hostdata.h>

/*
 * Sends a frame, which the host has on return. `fill` writes up to HOSTDATA_FRAME_MAX bytes and
 * returns how many, or 0 or an error to send nothing. This returns the same, or -ENOSPC.
 */
int hostdata_send(u16 channel, long (*fill)(void *bytes, void *context), void *context);

/* Adds /dev/hosttrace, once the channel works. */
void hosttrace_init(void);

#endif
