/*
 * A task that opens /proc/planted-sleep sleeps. One that opens /proc/planted-wake wakes it, and
 * then keeps the CPU for `delay` microseconds.
 */
#include <linux/delay.h>
#include <linux/module.h>

static unsigned int delay;
module_param(delay, uint, 0);

static struct task_struct *sleeper;

static int sleep_open(struct file *file)
{
	set_current_state(TASK_UNINTERRUPTIBLE);
	WRITE_ONCE(sleeper, current);
	schedule();
	return 0;
}

static int wake_open(struct file *file)
{
	while (!READ_ONCE(sleeper))
		msleep(1);
	preempt_disable();
	wake_up_process(sleeper);
	sleeper = NULL;
	udelay(delay);
	preempt_enable();
	return 0;
}

static const struct file_ops sleep_ops = { .open = sleep_open }, wake_ops = { .open = wake_open };

static int __init start(void)
{
	return proc_create("planted-sleep", 0444, &sleep_ops)
		       ?: proc_create("planted-wake", 0444, &wake_ops);
}

module_init(start);
MODULE_LICENSE("Dual MIT/GPL");
