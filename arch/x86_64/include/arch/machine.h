/* What the portable kernel asks of the machine. */
#ifndef ARCH_MACHINE_H
#define ARCH_MACHINE_H

#include <arch/regs.h>
#include <kernel/signal.h>

/* Sets up the interrupt controllers and the clock. Needs the allocators. */
void arch_init(void);

/* Returns once every CPU is online and on its way to the idle loop. */
void arch_start_other_cpus(void);

/* Leaves the boot stack for that of the current task, which is an idle one. */
void arch_enter_idle(void) __attribute__((noreturn));

/* The first ends in sched_handle_ipi() on that CPU, and the second in smp_handle_calls(). */
void arch_send_sched_ipi(unsigned int cpu);
void arch_send_call_ipi(unsigned int cpu);

/* Has timers_interrupt() called once on this CPU, about `delay` ns from now. */
void arch_program_timer(u64 delay);

/* When it is first switched to, the task calls `first`, if any, and then returns to user mode. */
void arch_thread_init(struct task_struct *task, void (*first)(void));

/* Gives `child` the current task's user state, with a result of 0 and `sp` unless that is 0. */
void arch_thread_copy(struct task_struct *child, unsigned long sp);

/* Returns, in `next`, the task that ran before it. Context: interrupts off. */
struct task_struct *arch_switch_to(struct task_struct *next);

/* Makes the current task enter a signal handler, which will return to the mask `blocked`. */
int arch_push_signal_frame(const struct sigaction *action, const struct signal_info *info,
			   sigset_t blocked);

/* Restarts or fails a system call that a signal interrupted. With no handler, `action` is NULL. */
void arch_restart_syscall(const struct sigaction *action);

/* The hardware's random number, or 0 if it has none. */
u64 arch_random(void);

/* Halts every other CPU, wherever it is. Context: any, with interrupts off. */
void machine_stop_other_cpus(void);
void machine_power_off(void) __attribute__((noreturn));
void machine_restart(void) __attribute__((noreturn));
void machine_triple_fault(void) __attribute__((noreturn));

/* Makes QEMU exit with a failure if it has the isa-debug-exit device, and otherwise restarts. */
void machine_fail(void) __attribute__((noreturn));

#endif
