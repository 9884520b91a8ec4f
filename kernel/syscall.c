/* Finding and running a system call. */
#include <kernel/init.h>
#include <kernel/printk.h>
#include <kernel/syscall.h>
#include <trace/events/raw_syscalls.h>

static const struct syscall *syscalls[SYSCALL_LIMIT]; /* immutable once programs run */

/*
 * Atomic. Numbers from SYSCALL_LIMIT up share the last, so that they cannot flood the log.
 * Two are never named: Linux can be built without them too, so glibc and libnuma try them at every
 * start only to learn whether they exist.
 */
static bool named_unknown[SYSCALL_LIMIT + 1] = { [__NR_rseq] = true, [__NR_get_mempolicy] = true };

static int syscall_init(void)
{
	table_for_each(call, syscall)
		syscalls[call->number] = call;
	return 0;
}
initcall(syscall_init);

static const struct syscall *syscall_find(long number)
{
	return (unsigned long)number < SYSCALL_LIMIT ? syscalls[number] : NULL;
}

static bool first_time(bool *named)
{
	return !__atomic_exchange_n(named, true, __ATOMIC_RELAXED);
}

void syscall_name_once(bool *named, const char *what)
{
	if (first_time(named))
		pr_info("unsupported: %s", what);
}

static __linux_name long sys_ni_syscall(long number)
{
	if (first_time(&named_unknown[min_t(unsigned long, number, SYSCALL_LIMIT)]))
		pr_info("unsupported: system call %ld (%s)", number,
			syscall_name(number) ?: "unknown");
	return -ENOSYS;
}

long syscall_dispatch(struct pt_regs *regs)
{
	const struct syscall *call;
	long result;

	trace_sys_enter(regs, regs_syscall_number(regs));
	call = syscall_find(regs_syscall_number(regs));
	result = likely(call) ? call->run(regs) : sys_ni_syscall(regs_syscall_number(regs));
	trace_sys_exit(regs, result);
	return result;
}

void syscall_return_in_child(struct pt_regs *regs)
{
	long number = regs_syscall_number(regs);
	const struct syscall *call = syscall_find(number);

	if (call && READ_ONCE(call->exit->probes))
		syscall_fire_exit(call->exit, number, 0);
	trace_sys_exit(regs, 0);
}

#define SYSCALL_NAME(name, number) [number] = #name,

const char *syscall_name(long number)
{
	static const char *const names[SYSCALL_LIMIT] = { SYSCALL_NUMBERS(SYSCALL_NAME) };

	return (unsigned long)number < SYSCALL_LIMIT ? names[number] : NULL;
}
