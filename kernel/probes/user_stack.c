/* options/userstacktrace and its record, ftrace:user_stack. */
#include <kernel/debugfs.h>
#include <kernel/init.h>
#include <kernel/symbols.h>
#include <kernel/task.h>
#include <trace/dynamic.h>
#include <trace/record.h>
#include <trace/stack.h>

#define CALLERS 8

struct user_stack_layout {
	struct trace_entry common;
	u32 tgid, padding;
	unsigned long caller[CALLERS]; /* the unused ones are 0 */
};

typedef struct user_stack_layout user_stack_record __attribute__((aligned(4)));

static void print_user_stack(struct trace_text *text,
			     const struct trace_event *event __maybe_unused, const void *record)
{
	const user_stack_record *stack = record;

	trace_puts(text, "<user stack trace>");
	for (unsigned int i = 0; i < CALLERS && stack->caller[i]; i++)
		trace_printf(text, "\n =>  <%016lx>", stack->caller[i]);
}

static const struct trace_field fields[] = {
	{
		.type = "unsigned int",
		.name = "tgid",
		.offset = offsetof(user_stack_record, tgid),
		.size = sizeof(u32),
	},
	{
		.type = "unsigned long",
		.name = "caller",
		.offset = offsetof(user_stack_record, caller),
		.size = CALLERS * sizeof(unsigned long),
		.count = CALLERS,
		.kind = TRACE_FIELD_ARRAY,
	},
};

static const struct trace_event_class user_stack_class = {
	.fields = fields,
	.field_count = ARRAY_SIZE(fields),
	.print_format = trace_stack_print_format,
	.print = print_user_stack,
};

static struct trace_event user_stack_event = {
	.system = "ftrace",
	.name = "user_stack",
	.class = &user_stack_class,
	.flags = TRACE_EVENT_UNLABELLED | TRACE_EVENT_INTERNAL | TRACE_EVENT_NO_TRIGGERS,
};

/* trace-cmd takes the next id for Linux's block tracer, so no event that has records may get it. */
static struct trace_event placeholder = {
	.system = "ftrace",
	.name = "unlisted",
	.class = &user_stack_class,
	.flags = TRACE_EVENT_UNLABELLED | TRACE_EVENT_INTERNAL | TRACE_EVENT_NO_TRIGGERS,
};

static void record_user_stack(struct trace_instance *instance)
{
	unsigned long callers[CALLERS];
	unsigned int depth = stack_trace_save_user(callers, CALLERS);
	/* Any binding leads to the instance's rings, and this one can be found in probe context. */
	struct trace_slot slot = trace_record_reserve(instance->stack, sizeof(user_stack_record));
	user_stack_record *stack = slot.record;

	if (!stack)
		return;
	trace_port_describe(slot.record, user_stack_event.id);
	stack->tgid = current->tgid;
	stack->padding = 0;
	for (unsigned int i = 0; i < CALLERS; i++)
		stack->caller[i] = i < depth ? callers[i] : 0;
	ring_commit(slot.ring);
}

static int user_stack_init(void)
{
	int err;

	trace_port_lock();
	trace_sequel = (struct trace_sequel){ 1u << trace_option_add("userstacktrace", false),
					      record_user_stack };
	err = trace_event_register(&user_stack_event);
	err = err ?: trace_event_reserve_id(&placeholder);
	err = err ?: trace_event_keep_format(&user_stack_event);
	trace_port_unlock();
	return err;
}
initcall(user_stack_init);

TABLE_ENTRY(tracefs_help) = {
	"\n  options/userstacktrace\t- The program's stack follows each event's record\n", NULL
};
