/* Stopping the kernel on purpose, with none of a panic's reporting. */
#ifndef KERNEL_CRASH_H
#define KERNEL_CRASH_H

void crash_by_triple_fault(void) __attribute__((noreturn));
/* This CPU spins with interrupts off. */
void crash_by_hang(void) __attribute__((noreturn));

#endif
