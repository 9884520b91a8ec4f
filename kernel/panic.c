/* panic() stops the kernel when an invariant breaks. It trusts no lock and allocates nothing. */
#include <arch/machine.h>
#include <kernel/printk.h>
#include <kernel/string.h>
#include <kernel/symbols.h>
#include <kernel/task.h>
#include <kernel/tracing.h>

#define BACKTRACE_MAX 32
#define NO_CPU UINT_MAX

/* Returns only on the first CPU to panic, and only the first time. */
static void claim_panic(const char *message)
{
	static unsigned int panicking_cpu = NO_CPU;
	static bool nested;
	unsigned int first = NO_CPU;

	if (__atomic_compare_exchange_n(&panicking_cpu, &first, cpu_id(), false, __ATOMIC_SEQ_CST,
					__ATOMIC_SEQ_CST))
		return;
	if (first != cpu_id())
		cpu_halt_forever();
	if (!nested) {
		nested = true;
		log_begin_panic();
		pr_emerg("Kernel panic: while reporting a panic: %s", message);
	}
	machine_fail();
}

static void print_backtrace(const struct pt_regs *regs)
{
	unsigned long addresses[BACKTRACE_MAX];
	unsigned int count = stack_trace_save(regs, addresses, BACKTRACE_MAX);

	pr_emerg("Backtrace:");
	for (unsigned int i = 0; i < count; i++) {
		/* After a call that never returns, the return address may be past the function. */
		unsigned long inside = addresses[i] - (regs && i == 0 ? 0 : 1);
		struct trace_symbol symbol;

		if (symbol_at(inside, &symbol))
			pr_emerg("  %016lx %s+%#lx/%#zx%s%s%s", addresses[i], symbol.name,
				 addresses[i] - symbol.start, symbol.size,
				 symbol.module ? " [" : "", symbol.module ?: "",
				 symbol.module ? "]" : "");
		else
			pr_emerg("  %016lx", addresses[i]);
	}
}

/* Recording stops first, or the last records would be those of this report. */
static __noreturn void vpanic(const struct pt_regs *regs, const char *format, va_list arguments)
{
	char message[LOG_TEXT_MAX];

	raw_irq_disable();
	tracing_stop();
	vsnprintf(message, sizeof(message), format, arguments);
	claim_panic(message);
	machine_stop_other_cpus();
	log_begin_panic();

	pr_emerg("Kernel panic: %s", message);
	if (current)
		pr_emerg("CPU %u, pid %d (%s), %lu us after boot", cpu_id(), current->pid,
			 current->comm, clock_ns() / NSEC_PER_USEC);
	if (regs)
		regs_print(regs);
	print_backtrace(regs);
	tracing_dump_last();
	machine_fail();
}

void panic_at(const struct pt_regs *regs, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vpanic(regs, format, arguments);
}

void panic(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vpanic(NULL, format, arguments);
}
