/* A module that comes and goes, with a thread that sleeps inside its functions meanwhile. */
#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/module.h>

static struct task_struct *thread;

static __noinline void visitor_nap(void)
{
	msleep(1);
}

static int visitor_run(void *unused __maybe_unused)
{
	while (!kthread_should_stop())
		visitor_nap();
	return 0;
}

static int visitor_init(void)
{
	thread = kthread_run(visitor_run, NULL, "visitor");
	return IS_ERR(thread) ? (int)PTR_ERR(thread) : 0;
}

static void visitor_exit(void)
{
	kthread_stop(thread);
}

module_init(visitor_init);
module_exit(visitor_exit);
MODULE_LICENSE("Dual MIT/GPL");
