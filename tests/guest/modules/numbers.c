/* A write to /proc/numbers fires an event with a negative number in a field of each size, and those
 * of a timer. */
#include <kernel/module.h>
#include <linux/delay.h>
#include <linux/timer.h>
#include <trace/tracepoint.h>

#undef TRACE_SYSTEM
#define TRACE_SYSTEM numbers
#define CREATE_TRACE_POINTS

/* clang-format off */
TRACE_EVENT(every_size,
	TP_PROTO(long number),
	TP_ARGS(number),
	TP_STRUCT__entry(
		__field(u8, a) __field(s8, b) __field(u16, c) __field(s16, d)
		__field(u32, e) __field(s32, f) __field(u64, g) __field(s64, h)
	),
	TP_fast_assign(
		__entry->a = (u8)number;
		__entry->b = (s8)number;
		__entry->c = (u16)number;
		__entry->d = (s16)number;
		__entry->e = (u32)number;
		__entry->f = (s32)number;
		__entry->g = (u64)number;
		__entry->h = number;
	),
	TP_printk("a=%u b=%hhd c=%u d=%hd e=%u f=%d g=%lu h=%ld", __entry->a, __entry->b,
		  __entry->c, __entry->d, __entry->e, __entry->f, (unsigned long)__entry->g,
		  (long)__entry->h)
);
/* clang-format on */

static struct timer_list timer;

static void expire(struct timer_list *expired)
{
	mod_timer(expired, jiffies + 60 * HZ);
}

static long numbers_write(struct file *file, struct io *io, s64 *pos)
{
	trace_every_size(-(long)io->size);
	timer_setup(&timer, expire, 0);
	mod_timer(&timer, jiffies);
	while (READ_ONCE(timer.expires) < jiffies + HZ)
		msleep(1);
	timer_delete_sync(&timer);
	return (long)io->size;
}

static const struct file_ops numbers_ops = { .write = numbers_write };

static int __init numbers_init(void)
{
	return proc_create("numbers", 0200, &numbers_ops);
}

static void __exit numbers_exit(void)
{
	proc_remove("numbers");
}

module_init(numbers_init);
module_exit(numbers_exit);
