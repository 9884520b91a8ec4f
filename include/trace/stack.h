/* ftrace:kernel_stack, the record of where an event was fired from. */
#ifndef TRACE_STACK_H
#define TRACE_STACK_H

#include <trace/instance.h>

#define TRACE_STACK_DEPTH 48

/* Context: probe. */
void trace_record_stack(struct trace_instance *instance);

#endif
