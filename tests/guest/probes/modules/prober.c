/* Logs what the kprobe calls do, and leaves probes registered: on `target`, and on exit(2). */
#include <linux/kprobes.h>
#include <linux/module.h>

static char *target = "__x64_sys_kill";
module_param(target, charp, 0);

static int hits, returns, exits;

static __attribute__((noipa)) long depth(long levels)
{
	long result = levels ? depth(levels - 1) : 0;

	__asm__("" : "+r"(result));
	return result + 1;
}

static int count(struct kprobe *probe, struct pt_regs *regs)
{
	hits++;
	regs->di = 1000;
	depth(0);
	return 0;
}

static void after(struct kprobe *probe, struct pt_regs *regs, unsigned long flags)
{
}

static int keep_unless_4(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	*(long *)instance->data = regs->di;
	return regs->di == 4;
}

static int check(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	returns += regs_return_value(regs) == *(u64 *)instance->data + 1 &&
		   (unsigned long)instance->ret_addr == regs->ip && instance->task == current;
	return 0;
}

static int count_exit(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	exits++;
	return 0;
}

#define REFUSAL(...) register_kprobe(&(struct kprobe){ __VA_ARGS__ })

static struct kprobe left = { .pre_handler = count };
static struct kretprobe never = { .kp.symbol_name = "__x64_sys_exit_group",
				  .entry_handler = count_exit,
				  .maxactive = 8 };

static int __init prober_init(void)
{
	struct kprobe entry = { .addr = (void *)depth, .pre_handler = count };
	struct kretprobe back = { .kp.symbol_name = "prober:depth",
				  .entry_handler = keep_unless_4,
				  .handler = check,
				  .data_size = sizeof(long),
				  .maxactive = 3 };
	long result;

	pr_info("prober: refused %d %d %d %d\n", REFUSAL(.symbol_name = "absent"),
		REFUSAL(.symbol_name = "depth", .addr = (void *)depth),
		REFUSAL(.symbol_name = "depth", .offset = 1),
		REFUSAL(.symbol_name = "depth", .post_handler = after));
	register_kprobe(&entry);
	result = depth(1);
	disable_kprobe(&entry);
	depth(1);
	enable_kprobe(&entry);
	depth(0);
	pr_info("prober: result=%ld again=%d\n", result, register_kprobe(&entry));
	unregister_kprobe(&entry);
	depth(1);
	pr_info("prober: hits=%d missed=%lu\n", hits, entry.nmissed);
	register_kretprobe(&back);
	depth(5);
	depth(0);
	unregister_kretprobe(&back);
	pr_info("prober: returns=%d missed=%d\n", returns, back.nmissed);
	hits = 0;
	left.symbol_name = target;
	return register_kretprobe(&never) ?: register_kprobe(&left);
}

static void __exit prober_exit(void)
{
	pr_info("prober: hits=%d flags=%u exits=%d\n", hits, left.flags, exits > never.maxactive);
}

module_init(prober_init);
module_exit(prober_exit);
MODULE_LICENSE("GPL");
