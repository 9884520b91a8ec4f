/*
 * Keeps interrupts off for `delay` microseconds as it loads, to give the latency tracers something
 * to find: insmod irqsoff-sample.ko delay=5000
 */
#include <linux/delay.h>
#include <linux/irqflags.h>
#include <linux/module.h>

#define DELAY_MAX 1000000

static unsigned int delay = 1000;
module_param(delay, uint, 0444);
MODULE_PARM_DESC(delay, "Microseconds with interrupts off, up to a second");

static __linux_name void busy_wait(void)
{
	udelay(delay);
}

static __linux_name void hold_interrupts_off(void)
{
	unsigned long flags;

	local_irq_save(flags);
	busy_wait();
	local_irq_restore(flags);
}

static int __init sample_init(void)
{
	if (delay > DELAY_MAX)
		return -EINVAL;
	hold_interrupts_off();
	return 0;
}

static void __exit sample_exit(void)
{
}

module_init(sample_init);
module_exit(sample_exit);
MODULE_DESCRIPTION("Keeps interrupts off for a while as it loads");
MODULE_LICENSE("Dual MIT/GPL");
