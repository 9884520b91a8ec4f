/* ftrace:kernel_stack, the record of where an event was fired from. */
#ifndef TRACE_STACK_H
#define TRACE_STACK_H

#include <trace/instance.h>
TRACE_BEGIN_C

/* The most frames: 48, or what TRACE_RECORD_MAX leaves after the fields. */
#define TRACE_STACK_DEPTH (TRACE_RECORD_MAX / 8 - 2 < 48 ? TRACE_RECORD_MAX / 8 - 2 : 48)

extern const char trace_stack_print_format[]; /* for eight of `caller` */

/* Context: probe. */
void trace_record_stack(struct trace_instance *instance);

/* A layer's record that follows each event's, in an instance that has its option. Set at start. */
extern struct trace_sequel {
	uint32_t option_mask;
	void (*record)(struct trace_instance *instance); /* context: probe */
} trace_sequel;

TRACE_END_C
#endif
