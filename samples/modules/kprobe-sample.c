/*
 * Counts a function's calls with a kprobe, and logs the result and duration of each with a
 * kretprobe.
 *
 *	modprobe kprobe-sample		# or with symbol=FUNCTION
 */
#include <linux/kprobes.h>
#include <linux/module.h>

static char symbol[128] = "kernel_clone";
module_param_string(symbol, symbol, sizeof(symbol), 0444);

static atomic_t calls;

/* Handlers run in the caller's context with preemption off, so they may log but must not sleep. */
static int count_call(struct kprobe *probe, struct pt_regs *regs)
{
	atomic_inc(&calls);
	return 0;
}

/* Each call has its own instance, with `data_size` bytes that last until the return. */
static int note_start(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	*(u64 *)instance->data = ktime_get_ns();
	return 0;
}

static int log_return(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	pr_info("kprobe-sample: %s returned %ld after %lu ns\n", symbol, regs_return_value(regs),
		ktime_get_ns() - *(u64 *)instance->data);
	return 0;
}

static struct kprobe entry = { .symbol_name = symbol, .pre_handler = count_call };

static struct kretprobe timing = {
	.kp.symbol_name = symbol,
	.entry_handler = note_start,
	.handler = log_return,
	.data_size = sizeof(u64),
	.maxactive = 20,
};

static int __init sample_init(void)
{
	int err = register_kprobe(&entry);

	if (err)
		return err;
	err = register_kretprobe(&timing);
	if (err)
		unregister_kprobe(&entry);
	return err;
}

static void __exit sample_exit(void)
{
	unregister_kretprobe(&timing);
	unregister_kprobe(&entry);
	pr_info("kprobe-sample: calls=%d missed=%d\n", atomic_read(&calls), timing.nmissed);
}

module_init(sample_init);
module_exit(sample_exit);
MODULE_DESCRIPTION("Counts and times the calls of a function");
MODULE_LICENSE("Dual MIT/GPL");
