/* Sending signals, and restarting the system calls that they interrupt. */
#ifndef KERNEL_SIGNAL_H
#define KERNEL_SIGNAL_H

#include <kernel/time.h>
#include <uapi/errno.h>
#include <uapi/signal.h>

/* What an interrupted system call returns, negated. User space never sees these. */
#define ERESTARTSYS 512		  /* restart, unless a handler without SA_RESTART runs */
#define ERESTARTNOINTR 513	  /* always restart */
#define ERESTARTNOHAND 514	  /* restart, unless a handler runs */
#define ERESTART_RESTARTBLOCK 516 /* the same, but by calling current->restart_block.resume */

#define SIGNAL_BIT(sig) ((sigset_t)1 << ((sig)-1))

struct task_struct;
struct process;

struct signal_queue {
	sigset_t set;
	struct list_head infos; /* a signal in the set may have none, if memory ran out */
	unsigned int info_count;
};

/* How to go on with a timed sleep without starting its time afresh. */
struct restart {
	long (*resume)(const struct restart *restart);
	u64 deadline;
	unsigned long arguments[4];
	struct timer_kind kind;
};

/* Signals from the kernel, with no permission check. Context: task or interrupt. */
void signal_send_process(struct process *process, int sig);
/* The code is SI_KERNEL, or SI_USER to name the current task as the sender. */
void signal_send_group(int pgid, int sig, int code);

/* Signals the current task as if it had sent the signal itself; for example SIGPIPE. */
void signal_raise(int sig);

/* For a fault of the current task: if the signal is blocked or ignored, it kills. */
void signal_force(int sig, int code, unsigned long address);

/* For the terminal's job control, which depends on this for SIGTTIN and SIGTTOU. */
bool signal_is_blocked_or_ignored(int sig);

/*
 * For ppoll and similar calls: blocks exactly `set` until the current system call returns to user
 * space. A call that was not interrupted calls signal_restore_blocked() before it returns.
 */
void signal_block_temporarily(sigset_t set);
void signal_restore_blocked(void);

/* For the architecture's signal code. All act on the current task. */
void signal_deliver(void);
void signal_set_blocked(sigset_t set);
bool signal_on_altstack(unsigned long sp);
stack_t signal_get_altstack(void);
int signal_set_altstack(const stack_t *stack);

#endif
