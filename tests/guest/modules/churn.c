/*
 * Probes every system call, and fires an event of its own from there. Its data is poisoned once the
 * probe is unregistered, and the loader poisons its code, so a late call panics either way.
 */
#include <kernel/module.h>
#include <trace/events/raw_syscalls.h>

#undef TRACE_SYSTEM
#define TRACE_SYSTEM churn
#define CREATE_TRACE_POINTS

/* clang-format off */
TRACE_EVENT(churn_call,
	TP_PROTO(long number, const char *word),
	TP_ARGS(number, word),
	TP_STRUCT__entry(__field(long, number) __string(word, word)),
	TP_fast_assign(__entry->number = number; __assign_str(word);),
	TP_printk("number=%ld word=%s", __entry->number, __get_str(word))
);
/* clang-format on */

#define ALIVE 0x600dU
#define LOOKS 50 /* keeps a CPU in the probe for a while */

static bool forgetful;
module_param(forgetful, bool, 0);

static unsigned int callers; /* a bit for each CPU */
module_param(callers, uint, 0444);

static unsigned int *state;

static void probe(void *data, struct pt_regs *regs __maybe_unused, long number)
{
	__atomic_fetch_or(&callers, CPU_BIT(cpu_id()), __ATOMIC_RELAXED);
	trace_churn_call(number, "intact");
	for (int i = 0; i < LOOKS; i++) {
		if (data && READ_ONCE(*(unsigned int *)data) != ALIVE)
			panic("a removed probe was called");
	}
}

static int churn_init(void)
{
	int err;

	if (forgetful)
		return register_trace_sys_enter(probe, NULL);
	state = kmalloc(sizeof(*state));
	if (!state)
		return -ENOMEM;
	*state = ALIVE;
	err = register_trace_sys_enter(probe, state);
	if (err)
		kfree(state);
	return err;
}

static void churn_exit(void)
{
	if (forgetful)
		return;
	unregister_trace_sys_enter(probe, state);
	tracepoint_synchronize_unregister();
	WRITE_ONCE(*state, ~ALIVE);
	kfree(state);
}

module_init(churn_init);
module_exit(churn_exit);
MODULE_LICENSE("Dual MIT/GPL");
