/*
 * Known functions, called from tasks, timer interrupts and NMIs. They count their own calls, and
 * check that tracing leaves arguments, results and return addresses as they were.
 */
#include "function-torture.h"
#include <arch/traps.h>
#include <kernel/module.h>
#include <kernel/symbols.h>
#include <linux/tracepoint.h>

#define TIMER_PERIOD_MAX (2 * NSEC_PER_MSEC)
#define REAL __attribute__((noipa))

static unsigned long counts[TORTURE_COUNTS]; /* atomic */
static bool interrupting;
static struct timer timers[TORTURE_CPUS];

static __always_inline void count(enum torture_count which, bool happened)
{
	__atomic_add_fetch(&counts[which], happened, __ATOMIC_RELAXED);
}

static __always_inline bool is_ours(unsigned long address)
{
	return address - (unsigned long)counts + MiB < 2 * MiB;
}

/* Both registers of a result, all six of arguments, and the stack. */
static REAL __int128 known_arguments(long a, long b, long c, long d, long e, long f, long g, long h)
{
	count(DAMAGE, b != a + 1 || c != a + 2 || d != a + 3 || e != a + 4 || f != a + 5 ||
			      g != a + 6 || h != a + 7);
	return (__int128)a << 64 | (unsigned long)~a;
}

/* To align its stack for this, GCC gives the function a copy of its return address. */
static REAL void known_realigned(size_t size)
{
	unsigned long stack[3] __aligned(64);
	char *variable = __builtin_alloca(size);

	__asm__ volatile("" : : "r"(variable));
	count(DAMAGE, stack_trace_save(NULL, stack, ARRAY_SIZE(stack)) != ARRAY_SIZE(stack) ||
			      !is_ours(stack[1]) || !is_ours(stack[2]) || !is_ours(_RET_IP_));
}

static REAL void known_jump(size_t size)
{
	known_realigned(size); /* a tail call, so the two share a return address */
}

static __always_inline void work(enum torture_count which)
{
	long a = (long)clock_ns();

	count(which, true);
	count(DAMAGE, known_arguments(a, a + 1, a + 2, a + 3, a + 4, a + 5, a + 6, a + 7) !=
			      ((__int128)a << 64 | (unsigned long)~a));
	known_jump(a % 64);
	count(DAMAGE, !is_ours(_RET_IP_));
}

static REAL void known_in_nmi(void)
{
	work(CALLS_IN_NMI);
}

static REAL void known_in_interrupt(void)
{
	work(CALLS_IN_INTERRUPT);
	nmi_send(clock_ns() / 16 % TORTURE_CPUS);
}

static REAL void known_in_task(unsigned int levels, u64 sleep_ns)
{
	work(CALLS_IN_TASK);
	if (levels > 1) {
		known_in_task(levels - 1, sleep_ns);
	} else if (sleep_ns) {
		set_current_state(TASK_INTERRUPTIBLE);
		sched_sleep(clock_ns() + sleep_ns);
	} else {
		preempt_disable();
		nmi_send(cpu_id()); /* makes sure of one inside a call, however busy the host */
		preempt_enable();
	}
	barrier();
}

static void on_nmi(struct pt_regs *regs __maybe_unused)
{
	if (READ_ONCE(interrupting))
		known_in_nmi();
	barrier();
}

static void on_timer(struct timer *timer)
{
	if (READ_ONCE(interrupting))
		known_in_interrupt();
	timer_start(timer, clock_ns() + clock_ns() % TIMER_PERIOD_MAX);
}

static long torture_ioctl(struct file *file __maybe_unused, unsigned command, unsigned long arg)
{
	switch (command) {
	case TORTURE_INTERRUPTS:
		WRITE_ONCE(interrupting, arg);
		tracepoint_synchronize_unregister();
		return 0;
	case TORTURE_CALL:
		known_in_task(TORTURE_NESTING, arg * NSEC_PER_USEC);
		return 0;
	case TORTURE_COUNT:
		return __atomic_exchange_n(&counts[arg % TORTURE_COUNTS], 0, __ATOMIC_RELAXED);
	default:
		return -ENOTTY;
	}
}

static const struct file_ops torture_ops = { .ioctl = torture_ioctl };
static struct nmi_handler nmi_handler = { .handle = on_nmi };

static void start_timer(void *unused __maybe_unused)
{
	timer_init(&timers[cpu_id()], on_timer);
	timer_start(&timers[cpu_id()], clock_ns());
}

static int torture_init(void)
{
	int err =
		cpu_count == TORTURE_CPUS ? proc_create(TORTURE_FILE, 0600, &torture_ops) : -ENODEV;

	if (err)
		return err;
	nmi_register(&nmi_handler);
	preempt_disable();
	start_timer(NULL);
	smp_call_others(CPU_BIT(TORTURE_CPUS) - 1, start_timer, NULL);
	preempt_enable();
	return 0;
}

static void torture_exit(void)
{
	for_each_cpu(cpu)
		timer_cancel(&timers[cpu]);
	nmi_unregister(&nmi_handler);
	proc_remove(TORTURE_FILE);
}

module_init(torture_init);
module_exit(torture_exit);
MODULE_LICENSE("Dual MIT/GPL");
