/* Logs what one disabled site adds to a turn of a loop, in clock ticks. */
#include <kernel/module.h>
#include <trace/tracepoint.h>

#define TURNS 100000

DECLARE_TRACE(never_enabled, TP_PROTO(int turn), TP_ARGS(turn));
DEFINE_TRACE(never_enabled);

static __always_inline u64 time_loop(bool with_site)
{
	unsigned long flags = irq_save();
	u64 start = rdtsc(), spent;

	for (int turn = 0; turn < TURNS; turn++) {
		__asm__ volatile("" : : "r"(turn));
		if (with_site)
			trace_never_enabled(turn);
	}
	spent = rdtsc() - start;
	irq_restore(flags);
	return spent;
}

static int site_init(void)
{
	pr_info("site_ticks %lu %d", time_loop(true) - time_loop(false), TURNS);
	return 0;
}

module_init(site_init);
MODULE_LICENSE("Dual MIT/GPL");
