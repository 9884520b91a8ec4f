/* What function tracing needs of a kernel, beside <trace/port.h>. */
#ifndef TRACE_FUNCTION_PORT_H
#define TRACE_FUNCTION_PORT_H

#include <trace/function.h>

/* It may define any of the hooks as `static inline`. */
#include <trace_port_functions.h>
TRACE_BEGIN_C

/*
 * Makes each function's entry a call to the trampoline if it has clients, and else a NOP, by the
 * rules of trace_port_patch(). Context: control.
 */
void trace_port_patch_entries(void);

#ifdef TRACE_PORT_ENTRIES
/*
 * For a port that defines that as the section of entries, in place of __mcount_loc: makes a new
 * table's entries ready to patch, and removes any that must not be traced. Context: control.
 */
int trace_port_prepare_entries(struct ftrace_table *table);
#endif

/* Returning here calls ftrace_return(), and then returns to what that has left in the slot. */
void trace_port_return_trampoline(void);

/*
 * With true, gives every task, and each new one, an empty struct ftrace_returns, which it keeps for
 * life. With false, new tasks need none, and it cannot fail. Context: control.
 */
int trace_port_need_returns(bool on);

/* Context of the rest: probe. They must be TRACE_NOTRACE. */

/* The current task's, or NULL. */
struct ftrace_returns *trace_port_returns(void);

int32_t trace_port_pid(void);
bool trace_port_in_interrupt(void);

/*
 * A port whose trampolines leave interrupts on defines TRACE_PORT_HOLDS_INTERRUPTS and these three.
 * The first turns them off, and the second undoes that. The third is trace_port_describe(), with
 * interrupts as they were before the first.
 */
#ifndef TRACE_PORT_HOLDS_INTERRUPTS
#define trace_port_hold_interrupts() 0ul
#define trace_port_release_interrupts(held) ((void)(held))
#define trace_port_describe_held(entry, type, held) ((void)(held), trace_port_describe(entry, type))
#endif

/* How much of the current task's stack is in use at `address`; 0 if that is on another stack. */
size_t trace_port_stack_used(uintptr_t address);

/* As trace_port_stack(), with the address at which each of the frames' is stored. */
unsigned trace_port_stack_places(uintptr_t *frames, uintptr_t *places, unsigned capacity);

TRACE_END_C
#endif
