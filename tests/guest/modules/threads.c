/* Starts a kernel thread of the kind that `kind` names, and stops it at exit unless `leave` is set.
 */
#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/module.h>

static char *kind = "polite";
static int cpu = -1;
static bool leave, fail, finish;
module_param(kind, charp, 0);
module_param(cpu, int, 0);
module_param(leave, bool, 0);
module_param(fail, bool, 0);
module_param(finish, bool, 0644);

static DEFINE_WAIT_QUEUE(nothing);
static DEFINE_WAIT_QUEUE(started);
static bool has_started;
static struct task_struct *thread;

static int work(void *data)
{
	pr_info("threads: %s runs on CPU %d", (char *)data, task_cpu(current));
	WRITE_ONCE(has_started, true);
	wake_up(&started);

	while (!strcmp(kind, "polite") && !kthread_should_stop())
		wait_event_interruptible(&nothing, false);
	while (!strcmp(kind, "deaf") && !READ_ONCE(finish))
		msleep(1);
	return 42;
}

static int __init start(void)
{
	if (cpu < 0)
		thread = kthread_run(work, kind, "worker/%s", kind);
	else
		thread = kthread_create(work, kind, "worker/%d", cpu);
	if (IS_ERR(thread))
		return (int)PTR_ERR(thread);
	if (cpu >= 0 && kthread_bind(thread, cpu))
		return -ENXIO;
	if (!strcmp(kind, "unstarted"))
		return 0;
	wake_up_process(thread);
	wait_event(&started, READ_ONCE(has_started));
	return fail ? -EIO : 0;
}

static void __exit stop(void)
{
	pr_info("threads: exit");
	if (!leave)
		pr_info("threads: result %d", kthread_stop(thread));
}

module_init(start);
module_exit(stop);
MODULE_LICENSE("GPL");
