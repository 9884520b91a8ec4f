/* The bulk channel to the host, for the kernel's own use. */
#ifndef KERNEL_HOSTDATA_H
#define KERNEL_HOSTDATA_H

#include <kernel/types.h>
#include <uapi/hostdata.h>

/*
 * Sends a frame, which the host has on return. `fill` writes up to HOSTDATA_FRAME_MAX bytes and
 * returns how many, or 0 or an error to send nothing. This returns the same, or -ENOSPC.
 * Context: task.
 */
int hostdata_send(u16 channel, long (*fill)(void *bytes, void *context), void *context);

/*
 * The same in two steps, for any context. Between them interrupts are off, and only __notrace code
 * may run. Unless `may_wait`, taking fails after a second, or at once in an NMI over the holder.
 */
bool hostdata_take_port(bool may_wait);
int hostdata_send_and_release(struct hostdata_frame *frame, u16 channel, size_t length);

/* Adds /dev/hosttrace, once the channel works, and gives it a frame of its own. */
void hosttrace_init(struct hostdata_frame *own);

#endif
