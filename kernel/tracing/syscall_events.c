/* What the events syscalls:sys_enter_NAME and syscalls:sys_exit_NAME have in common. */
#include <kernel/syscall.h>

struct syscall_trace_exit {
	struct trace_entry ent;
	int nr;
	long ret;
};

typedef struct syscall_trace_enter record_t __aligned(4);
typedef struct syscall_trace_exit exit_record_t __aligned(4);
typedef u64 padded_int __aligned(4) __attribute__((may_alias));

#define DEFINE_FIRING(side, proto, args, type)                                  \
	TRACE_MAKE_LOOP(TRACE_ENTRANCE, syscall_each_##side, proto, args, type) \
	TRACE_MAKE_FIRE(TRACE_ENTRANCE, syscall_fire_##side, proto, args, type)

DEFINE_FIRING(enter, (long number, const struct pt_regs *regs), (number, regs), syscall_enter_probe)
DEFINE_FIRING(exit, (long number, long result), (number, result), syscall_exit_probe)

static __always_inline void fill_exit(exit_record_t *record, long number, long result)
{
	*(padded_int *)&record->nr = (unsigned int)number;
	record->ret = result;
}

/* The first field is the call's number. */
static size_t argument_count(const struct trace_event *event)
{
	return min_t(size_t, event->class->field_count - 1, SYSCALL_ARGS);
}

/* clang-format off */
/* One writer for each number of arguments, so that the record's size is a constant. */
#define DEFINE_WRITER(count)							\
	TRACE_INLINE void fill##count(record_t *record, long number, const struct pt_regs *regs) \
	{									\
		*(padded_int *)&record->nr = (unsigned int)number;		\
		_Pragma("GCC unroll 6") for (int i = 0; i < (count); i++)	\
			record->args[i] = regs_syscall_argument(regs, i);	\
	}									\
	TRACE_FIXED_WRITER(, syscall_write##count, record_t, sizeof(record_t) + (count) * sizeof(long), \
			   fill##count, (long number, const struct pt_regs *regs), (number, regs))
/* clang-format on */

DEFINE_WRITER(0)
DEFINE_WRITER(1)
DEFINE_WRITER(2)
DEFINE_WRITER(3)
DEFINE_WRITER(4)
DEFINE_WRITER(5)
DEFINE_WRITER(6)
TRACE_FIXED_WRITER(static, write_exit, exit_record_t, sizeof(exit_record_t), fill_exit,
		   (long number, long result), (number, result))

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
