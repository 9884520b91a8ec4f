/* The serial console. */
#ifndef KERNEL_SERIAL_H
#define KERNEL_SERIAL_H

#include <kernel/types.h>

/* Sends the bytes as they are, and waits until the port has them. Context: task or interrupt. */
void serial_write(const char *bytes, size_t length);

/*
 * `receive` gets each byte, in interrupt context. It returns false if it has no room: input then
 * stops, with nothing lost, and the same byte is offered again after serial_resume_input().
 */
void serial_set_receiver(bool (*receive)(char byte));

/* Cheap if input is not stopped. Context: task, holding no lock that the receiver takes. */
void serial_resume_input(void);

/* For the kernel's start-up and panic code. */
void serial_init(void);
void serial_break_lock(void);

#endif
