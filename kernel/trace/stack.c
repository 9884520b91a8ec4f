/* ftrace:kernel_stack: its layout, its text, and recording one. */
#include "event_internal.h"
#include "record_internal.h"
#include <trace/stack.h>

/* Linux's format names eight callers; the record holds as many as `size` says. */
#define FORMAT_CALLERS 8

/* Fills the unused callers. trace-cmd stops at it, where it would print a 0 as a frame. */
#define END_OF_STACK UINT64_MAX

/* Tools take the size of a caller from the page's header, whose length has 64 bits on any CPU. */
struct stack_layout {
	struct trace_entry common;
	uint64_t size; /* an int, and its padding */
	uint64_t caller[];
};

typedef struct stack_layout stack_record __attribute__((__aligned__(4)));

static void print_stack(struct trace_text *text, const struct trace_event *event,
			const void *record)
{
	const stack_record *stack = record;

	(void)event;
	trace_puts(text, "<stack trace>");
	for (unsigned i = 0; i < stack->size; i++)
		trace_printf(text, "\n => %ps", (void *)(uintptr_t)stack->caller[i]);
}

static const struct trace_field stack_fields[] = {
	{
		.type = "int",
		.name = "size",
		.offset = offsetof(stack_record, size),
		.size = sizeof(int),
		.is_signed = true,
	},
	{
		.type = sizeof(long) == sizeof(uint64_t) ? "unsigned long" : "u64",
		.name = "caller",
		.offset = offsetof(stack_record, caller),
		.size = FORMAT_CALLERS * sizeof(uint64_t),
		.count = FORMAT_CALLERS,
		.kind = TRACE_FIELD_ARRAY,
	},
};

#define FRAME "\\t=> %ps\\n"
#define CALLER(index) ", (void *)REC->caller[" #index "]"

/* clang-format off */
const char trace_stack_print_format[] =
	"\"" FRAME FRAME FRAME "\" \"" FRAME FRAME FRAME "\" \"" FRAME FRAME "\""
	CALLER(0) CALLER(1) CALLER(2) CALLER(3) CALLER(4) CALLER(5) CALLER(6) CALLER(7);
/* clang-format on */

static const struct trace_event_class stack_class = {
	.fields = stack_fields,
	.field_count = TRACE_COUNT(stack_fields),
	.print_format = trace_stack_print_format,
	.print = print_stack,
};

struct trace_event trace_stack_event = {
	.system = "ftrace",
	.name = "kernel_stack",
	.class = &stack_class,
	.flags = TRACE_EVENT_UNLABELLED | TRACE_EVENT_INTERNAL | TRACE_EVENT_NO_TRIGGERS,
};

TRACE_NOTRACE void trace_record_stack(struct trace_instance *instance)
{
	uintptr_t frames[TRACE_STACK_DEPTH];
	unsigned depth = trace_port_stack(frames, TRACE_STACK_DEPTH);
	/* Tools that go by the format read eight callers, however short the stack is. */
	unsigned count = depth > FORMAT_CALLERS ? depth : FORMAT_CALLERS;
	size_t size = sizeof(stack_record) + count * sizeof(uint64_t);
	struct trace_slot slot = trace_record_reserve(instance->stack, size);
	stack_record *stack = slot.record;

	if (!stack)
		return;
	trace_port_describe(slot.record, trace_stack_event.id);
	stack->size = depth;
	for (unsigned i = 0; i < count; i++)
		stack->caller[i] = i < depth ? frames[i] : END_OF_STACK;
	ring_commit(slot.ring);
}
