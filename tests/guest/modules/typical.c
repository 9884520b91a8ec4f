/* A module as it would be written for Linux. Opening /proc/typical runs a timer three times. */
#include <linux/atomic.h>
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/slab.h>
#include <linux/timer.h>
#include <linux/tracepoint.h>

#undef TRACE_SYSTEM
#define TRACE_SYSTEM typical
#define CREATE_TRACE_POINTS

/* clang-format off */
DECLARE_EVENT_CLASS(typical,
	TP_PROTO(const char *label, u64 mask, void *from),
	TP_ARGS(label, mask, from),
	TP_STRUCT__entry(
		__field(const char *, label)
		__field(u64, bits)
		__field(void *, from)
		__array(u8, bytes, 2)
		__dynamic_array(u16, words, 2)
	),
	TP_fast_assign(
		__entry->label = label;
		__entry->bits = hweight64(mask);
		__entry->from = from;
		memcpy(__entry->bytes, "\x0a\xff", 2);
		memcpy(__get_dynamic_array(words), ((u16[]){ 1, 0x200 }), 2 * sizeof(u16));
	),
	TP_printk("%s bits=%lu hex=%s str=%s array=%s from=%ps", __entry->label, __entry->bits,
		__print_hex(__entry->bytes, 2), __print_hex_str(__entry->bytes, 2),
		__print_array(__get_dynamic_array(words), 2, sizeof(u16)), __entry->from)
);

DEFINE_EVENT(typical, typical_tick,
	TP_PROTO(const char *label, u64 mask, void *from), TP_ARGS(label, mask, from));
DEFINE_EVENT(typical, typical_done,
	TP_PROTO(const char *label, u64 mask, void *from), TP_ARGS(label, mask, from));
/* clang-format on */

#define FIVE_WORDS "long long long long long "

struct job {
	struct list_head node;
	struct timer_list timer;
	atomic_t ticks_left;
};

static LIST_HEAD(jobs);
static DEFINE_MUTEX(jobs_lock);
static unsigned long mask = 0x1ff;
module_param(mask, ulong, 0644);

static void tick(struct timer_list *timer)
{
	struct job *job = from_timer(job, timer, timer);

	if (atomic_read(&job->ticks_left) > 1) {
		trace_typical_tick(FIVE_WORDS FIVE_WORDS FIVE_WORDS FIVE_WORDS "label", mask, tick);
		mod_timer(timer, jiffies + msecs_to_jiffies(1));
	} else {
		trace_typical_done("short", mask, tick);
	}
	atomic_dec(&job->ticks_left);
}

static int typical_open(struct file *file __always_unused)
{
	struct job *job = kzalloc(sizeof(*job), GFP_KERNEL);

	if (!job)
		return -ENOMEM;
	atomic_set(&job->ticks_left, 3);
	timer_setup(&job->timer, tick, 0);
	mutex_lock(&jobs_lock);
	list_add(&job->node, &jobs);
	mutex_unlock(&jobs_lock);
	mod_timer(&job->timer, jiffies);
	while (atomic_read(&job->ticks_left))
		msleep(1);
	return 0;
}

static int __init typical_init(void)
{
	static const struct file_ops ops = { .open = typical_open };

	return proc_create("typical", 0444, &ops);
}

static void __exit typical_exit(void)
{
	struct job *job, *next;

	proc_remove("typical");
	list_for_each_entry_safe(job, next, &jobs, node) {
		del_timer_sync(&job->timer);
		kfree(job);
	}
}

module_init(typical_init);
module_exit(typical_exit);
MODULE_LICENSE("Dual MIT/GPL");
