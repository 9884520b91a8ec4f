/* What tests can set and see in the host's port. */
#ifndef HOST_PORT_H
#define HOST_PORT_H

#include <trace/port.h>

#ifndef PORT_CPUS
#define PORT_CPUS 4
#endif

/* The one symbol that there is. */
#define PORT_SYMBOL_NAME "known_function"
#define PORT_SYMBOL_START 0x1000
#define PORT_SYMBOL_SIZE 0x80

extern _Thread_local unsigned port_cpu;
extern _Thread_local uint8_t port_flags; /* TRACE_FLAG_* */
extern _Thread_local int32_t port_pid;
extern _Thread_local const char *port_task_name;
extern _Thread_local uintptr_t port_stack[8]; /* ends with 0 */

/* A string can be read if it lies above this, and is asked for as what `port_strings_are_users`
 * says. */
#define PORT_UNREADABLE_BELOW 0x10000
extern bool port_strings_are_users;

/* Each reading of the clock moves it on by `port_clock_step`. */
extern uint64_t port_now, port_clock_step;

/* If not 0, it counts allocations down, and the one that takes it to 0 fails. */
extern unsigned port_failing_allocation;
extern long port_live_allocations;

/* If set, it is called in each wait for probes, to act the part of other CPUs. */
extern void (*port_during_wait)(void);

/*
 * For each instruction of `code`: runs it with `interrupt` cutting in there, and then `check`.
 * Returns the number of instructions, or minus the number of runs that failed.
 */
long port_interrupt_everywhere(void (*code)(void), void (*interrupt)(void), void (*check)(void));

#endif
