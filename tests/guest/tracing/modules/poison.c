/*
 * Poisons the stack below each system call's entry and exit, where probes will build records. A
 * write to /proc/poison fires an event that leaves unwritten all that a definition can.
 */
#include <kernel/module.h>
#include <trace/events/raw_syscalls.h>

#undef TRACE_SYSTEM
#define TRACE_SYSTEM poison
#define CREATE_TRACE_POINTS

#define POISON 0xa5
#define PIECES 4

/* clang-format off */
TRACE_EVENT(careless,
	TP_PROTO(size_t length),
	TP_ARGS(length),
	TP_STRUCT__entry(
		__field(u8, before_a_hole)
		__field(u64, unassigned)
		__array(char, partly_filled, 13)
		__string(unassigned_string, "abcd")
		__dynamic_array(u32, unassigned_array, 2)
		__dynamic_array(char, partly_filled_array, length)
		__field(u8, before_the_tail)
	),
	TP_fast_assign(
		__entry->before_a_hole = 1;
		memcpy(__entry->partly_filled, "a", 2);
		memcpy(__get_dynamic_array(partly_filled_array), "", 1);
		__entry->before_the_tail = 1;
	),
	TP_printk("%s", __entry->partly_filled)
);
/* clang-format on */

static __noinline void poison_stack(int pieces)
{
	char piece[1024];

	memset(piece, POISON, sizeof(piece));
	if (pieces > 1)
		poison_stack(pieces - 1);
	__asm__ volatile("" : : "r"(piece) : "memory");
}

static void on_system_call(void *data, struct pt_regs *regs, long number)
{
	poison_stack(PIECES);
}

static long poison_write(struct file *file, struct io *io, s64 *pos)
{
	poison_stack(PIECES);
	trace_careless(io->size);
	return (long)io->size;
}

static const struct file_ops poison_ops = { .write = poison_write };

static int __init poison_init(void)
{
	return register_trace_sys_enter(on_system_call, NULL) ?:
	       register_trace_sys_exit(on_system_call, NULL) ?:
	       proc_create("poison", 0200, &poison_ops);
}

module_init(poison_init);
