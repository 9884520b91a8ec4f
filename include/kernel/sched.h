/* The scheduler: sleeping, waking, and where tasks run. */
#ifndef KERNEL_SCHED_H
#define KERNEL_SCHED_H

#include <kernel/preempt.h>
#include <kernel/smp.h>
#include <kernel/time.h>
#include <uapi/errno.h>

/* Task states. Those below 0x100 are the values that sched_switch reports. */
#define TASK_RUNNING 0x000
#define TASK_INTERRUPTIBLE 0x001
#define TASK_UNINTERRUPTIBLE 0x002
#define TASK_STOPPED 0x004
#define TASK_TRACED 0x008
#define TASK_DEAD 0x010
#define TASK_ZOMBIE 0x020
#define TASK_REPORT_MASK 0x0ff
#define TASK_REPORT_PREEMPTED 0x100
#define TASK_WAKEKILL 0x200
#define TASK_NEW 0x800 /* a kernel thread that has yet to be started */
#define TASK_KILLABLE (TASK_UNINTERRUPTIBLE | TASK_WAKEKILL)

#define NO_DEADLINE (~0UL)

#define NICE_MIN (-20)
#define NICE_MAX 19
/* getpriority and RLIMIT_NICE count from 40, the most favoured, down to 1. */
#define NICE_TO_RANK(nice) (NICE_MAX + 1 - (nice))
#define PRIO_OF_NICE_0 120
#define MAX_RT_PRIO 100 /* a real-time task's `prio` is below this */
#define RR_SLICE_TICKS (HZ / 10)

struct task_struct;

/* Also a full barrier: the test of a condition that follows cannot pass it. */
void set_current_state(unsigned int state);

/* Gives up the CPU. If the task's state is not TASK_RUNNING, it sleeps until it is woken. */
void schedule(void);

struct spinlock;

/* The same for a caller that has done spin_lock_irq(). The lock is dropped meanwhile. */
void schedule_locked(struct spinlock *lock);

/* The last switch of a task that is dead or a zombie. Context: interrupts off, no lock. */
void do_task_dead(void) __attribute__((noreturn));

/*
 * Sleeps in the state set before, at most until clock_ns() reaches `deadline`. Gives -ERESTARTSYS
 * if a signal that ends this state is pending, -ETIMEDOUT past the deadline, and otherwise 0,
 * which may be a spurious wake-up.
 */
int sched_sleep(u64 deadline);
int sched_sleep_as(u64 time, struct timer_kind kind);

/* Wakes `p` if its state has a bit of `state`. Context: task or interrupt. */
bool try_to_wake_up(struct task_struct *p, unsigned int state);

static inline bool sched_wake(struct task_struct *task)
{
	return try_to_wake_up(task, TASK_INTERRUPTIBLE | TASK_UNINTERRUPTIBLE);
}

/* The same, but it also starts a new kernel thread. */
bool wake_up_process(struct task_struct *task);

/* Makes a task that is running on another CPU enter the kernel. */
void sched_interrupt(const struct task_struct *task);

void sched_yield(void);

/*
 * Returns once every other CPU has been outside all preempt-disabled sections, interrupts and
 * NMIs. Context: task; may sleep. Also early boot.
 */
void synchronize_rcu(void);

/* The current task is on an allowed CPU when this returns; another task soon will be. */
int sched_set_affinity(struct task_struct *task, cpumask_t allowed);
void sched_set_nice(struct task_struct *task, int nice);

/* `rt_priority` is 1 to 99 for SCHED_FIFO and SCHED_RR, and otherwise 0. In the posix layer. */
void sched_set_policy(struct task_struct *task, unsigned int policy, unsigned int rt_priority);

/* Brings task->se.sum_exec_runtime up to date. */
void sched_account(struct task_struct *task);

struct sched_statistics {
	u64 user_ns, system_ns, idle_ns;
	u64 iowait_ns; /* the part of idle_ns during which `in_iowait` was not 0 */
	u64 switches;
	unsigned int runnable;
	unsigned int uninterruptible, in_iowait; /* the tasks that went to sleep so on this CPU */
};

void sched_get_statistics(unsigned int cpu, struct sched_statistics *statistics);

/* For the kernel's start-up, fork and interrupt code. */
void sched_init_boot_cpu(void);
void sched_init(void);
struct task_struct *sched_idle_task(unsigned int cpu);
void sched_idle_loop(void) __attribute__((noreturn));
void sched_fork(unsigned long clone_flags, struct task_struct *p);
void wake_up_new_task(struct task_struct *p);
void sched_finish_switch(struct task_struct *previous);
void sched_tick(bool user);
void sched_handle_ipi(void);
void sched_preempt_from_interrupt(void);
void sched_preempt_user(void); /* on the way to user mode, with interrupts off */

#endif
