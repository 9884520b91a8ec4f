/* What the events syscalls:sys_enter_NAME and syscalls:sys_exit_NAME have in common. */
#include <kernel/syscall.h>

/* It is written as an entry's record with one argument. */
struct syscall_trace_exit {
	struct trace_entry ent;
	int nr;
	long ret;
};

typedef struct syscall_trace_enter record_t __aligned(4);
typedef struct syscall_trace_exit exit_record_t __aligned(4);
typedef u64 padded_int __aligned(4) __attribute__((may_alias));
typedef void exit_probe(void *data, long number, long result);

/* clang-format off */
TRACE_DISPATCHER(fire_enter, (long number, const struct pt_regs *regs, struct tracepoint *which),
		 (number, regs, which), *which, syscall_enter_probe, (number, regs))
TRACE_DISPATCHER(fire_exit, (long number, long result, struct tracepoint *which),
		 (number, result, which), *which, exit_probe, (number, result))
/* clang-format on */

__typeof__(fire_enter) syscall_fire_enter __attribute__((alias("fire_enter")));
__typeof__(fire_exit) syscall_fire_exit __attribute__((alias("fire_exit")));

/* The values are the first `count` arguments in `regs`, or else the result. */
static __always_inline void write_values(struct trace_binding *binding, long number, bool entering,
					 const struct pt_regs *regs, long result,
					 unsigned int count)
{
	size_t size = sizeof(record_t) + count * sizeof(long);
	TRACE_SMALL_RECORD(small);
	struct trace_slot slot = trace_record_begin_raw(binding, size, &small);
	record_t *record = slot.record;

	if (!record)
		return;
	*(padded_int *)&record->nr = (unsigned int)number;
#pragma GCC unroll 6
	for (unsigned int i = 0; i < count; i++)
		record->args[i] = entering ? regs_syscall_argument(regs, i) : (unsigned long)result;
	trace_record_end(binding, slot, size);
}

/* The first field is the call's number. */
static size_t argument_count(const struct trace_event *event)
{
	return min_t(size_t, event->class->field_count - 1, SYSCALL_ARGS);
}

/* One writer for each number of arguments, so that the record's size is a constant. */
#define DEFINE_WRITER(count)                                                              \
	void syscall_write##count(void *binding, long number, const struct pt_regs *regs) \
	{                                                                                 \
		write_values(binding, number, true, regs, 0, count);                      \
	}

DEFINE_WRITER(0)
DEFINE_WRITER(1)
DEFINE_WRITER(2)
DEFINE_WRITER(3)
DEFINE_WRITER(4)
DEFINE_WRITER(5)
DEFINE_WRITER(6)

static void write_exit(void *binding, long number, long result)
{
	write_values(binding, number, false, NULL, result, 1);
}

void syscall_print_enter(struct trace_text *text, const struct trace_event *event,
			 const void *bytes)
{
	const record_t *record = bytes;

	trace_printf(text, "sys_%s(", syscall_name(record->nr));
	for (size_t i = 0; i < argument_count(event); i++)
		trace_printf(text, "%s%s: %lx", i ? ", " : "", event->class->fields[i + 1].name,
			     record->args[i]);
	trace_putc(text, ')');
}

static void print_exit(struct trace_text *text, const struct trace_event *event, const void *bytes)
{
	const exit_record_t *record = bytes;

	(void)event;
	trace_printf(text, "sys_%s -> 0x%lx", syscall_name(record->nr), record->ret);
}

const struct trace_event_class *syscall_exit_class(void)
{
	static const struct trace_field fields[] = {
		SYSCALL_NUMBER_FIELD,
		{ .type = "long",
		  .name = "ret",
		  .offset = offsetof(exit_record_t, ret),
		  .size = sizeof(long),
		  .is_signed = true },
	};
	static const struct trace_event_class class = {
		.fields = fields,
		.field_count = ARRAY_SIZE(fields),
		.print_format = "\"0x%lx\", REC->ret",
		.probe = (trace_function *)write_exit,
		.print = print_exit,
	};

	return &class;
}
