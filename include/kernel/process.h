/* What the files on tasks and signals share. Unless noted, the caller holds tasks_lock. */
#ifndef KERNEL_PROCESS_H
#define KERNEL_PROCESS_H

#include <kernel/task.h>
#include <uapi/sched.h>

#define SIGNALS_UNBLOCKABLE (SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP))
#define SIGNALS_STOP \
	(SIGNAL_BIT(SIGSTOP) | SIGNAL_BIT(SIGTSTP) | SIGNAL_BIT(SIGTTIN) | SIGNAL_BIT(SIGTTOU))
#define SIGNALS_IGNORED_BY_DEFAULT \
	(SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH))
#define SIGNALS_FAULT                                                                         \
	(SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGFPE) | \
	 SIGNAL_BIT(SIGTRAP))

extern struct list_head processes; /* tasks_lock: all that have not been reaped */

/* For a process that is not reaped. The leader stays until then, as a zombie if need be. */
static inline struct task_struct *process_leader(const struct process *process)
{
	return list_first_entry(&process->threads, struct task_struct, thread_node);
}

/* Likewise. NULL for init and kernel threads. */
static inline struct process *process_parent(const struct process *process)
{
	const struct task_struct *parent = process_leader(process)->real_parent;

	return parent ? parent->process : NULL;
}

/* task.c. The first four need no lock. */
struct task_struct *task_alloc(void);
struct process *process_alloc(void);
void process_put(struct process *process);
unsigned int task_limit(void);
/* Gives the task a pid and makes it findable; 0 or -EAGAIN. The table takes a reference. */
int task_publish(struct task_struct *task);
void task_unpublish(struct task_struct *task);
/* Swaps the pids of `other` and the current task. */
void task_take_pid_of(struct task_struct *other);
struct task_struct *task_lookup(int pid); /* 0 means the current task */
struct process *process_lookup(int pid);
void process_set_parent(struct process *child, struct process *parent);

/* resource.c */
void limits_init(struct process *init);
void usage_add(struct usage *sum, struct usage part);
struct usage task_usage(const struct task_struct *task);
struct usage process_usage(struct process *process);
struct rusage usage_to_rusage(const struct usage *usage);

/* fork.c. No lock. */
struct kernel_clone_args {
	u64 flags; /* without the exit signal */
	int exit_signal;
	unsigned long stack, tls; /* the stack pointer, or 0 for the parent's */
	int __user *parent_tid, *child_tid;
};

long kernel_clone(const struct kernel_clone_args *args);

/*
 * Makes a kernel thread, or gives ERR_PTR(-ENOMEM or -EAGAIN). It is a process
 * with no parent, and calls `first` after wake_up_process(). That function must either call
 * do_exit(), or execute a program and return, which leads to user mode.
 */
struct task_struct *task_create_kernel(void (*first)(void), const char *name);

/* exit.c */
__noreturn void do_exit(long code); /* no lock; ends the current thread, with this wait status */
void process_kill(struct process *process, int status);
void process_kill_threads(struct process *process, bool spare_current);
void process_notify_parent(struct process *process, int status);
void process_reap(struct process *process);
struct signal_info child_signal_info(struct process *child, int status);
/* No lock. For exit and execve alike: the current task's address space is about to go. */
void task_release_waiters(void);

/* session.c */
bool group_is_orphaned(int pgid);
void group_hang_up_if_orphaned(int pgid);

/* cred.c */
bool cred_may_signal(const struct cred *sender, const struct cred *target);
bool cred_may_schedule(const struct cred *caller, const struct cred *target);

/* signal.c */
struct queued_signal {
	struct list_head link;
	struct signal_info info;
};

/* To the process of `task`, or to it alone. Gives a TRACE_SIGNAL_ result. */
int signal_post(struct task_struct *task, const struct signal_info *info, bool whole_process);
void signal_post_from_kernel(struct task_struct *task, int sig); /* to its whole process */
void signal_broadcast_to_group(int pgid, int sig, int code);
void signal_kill_task(struct task_struct *task);
void signal_wake_task(struct task_struct *task);
void process_end_stop(struct process *process);
void signal_retarget(struct process *process);
bool signal_action_ignores(const struct process *process, int sig);
void signal_discard(struct process *process, sigset_t set);
/* Leaves the queue's set to the caller. */
struct signal_info signal_unqueue(struct signal_queue *queue, struct queued_signal *queued);
void signal_queue_discard(struct signal_queue *queue, sigset_t set);
/* Takes one of the current task's pending signals in `set`, if there is any. */
bool signal_dequeue(sigset_t set, struct signal_info *info);

/* signal_deliver.c */
void signal_update_work(struct task_struct *task);
void process_check_stopped(struct process *process);

/* alarm.c */
void alarm_init(struct process *process);
void alarm_signal_taken(struct process *process);

/* cpu_time.c. The time that ITIMER_VIRTUAL or ITIMER_PROF counts. */
u64 cpu_time_used(struct process *process, int which);

/* exec_process.c. Gives each signal that is not ignored its default action. */
void process_forget_handlers(struct process *process);

#endif
