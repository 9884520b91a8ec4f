/*
 * Tasks and processes. A task is one thread; a process is what the threads of a group share.
 * A task's pid is its thread id, and its tgid is the process id that user space sees.
 */
#ifndef KERNEL_TASK_H
#define KERNEL_TASK_H

#include <arch/regs.h>
#include <kernel/signal.h>
#include <kernel/time.h>
#include <kernel/wait.h>
#include <uapi/capability.h>
#include <uapi/resource.h>

#define TASK_COMM_LEN 16
#define TASK_LOCALS_SIZE 128
#define INIT_PID 1
#define PID_MAX 32768
#define GROUPS_MAX 32
#define ID_UNCHANGED ((u32)-1) /* for a user or a group, in the calls that set them */

/* A task's flags. */
#define PF_EXITING 0x00000004
#define PF_KTHREAD 0x00200000	     /* a kernel thread: see <kernel/kthread.h> */
#define PF_NO_SETAFFINITY 0x04000000 /* bound to a CPU, which user space cannot change */

struct mm_struct;
struct fd_table;
struct fs_context;
struct tty;

/* Guards the family tree, process groups, sessions and all signal state. Interrupts off. */
extern struct spinlock tasks_lock;

struct cred {
	kuid_t uid, euid, suid, fsuid;
	kgid_t gid, egid, sgid, fsgid;
	u32 group_count;
	u32 groups[GROUPS_MAX];
};

/* The resources that a task, or a set of tasks, has used. */
struct usage {
	u64 run_ns;
	u64 user_ns, system_ns;
	u64 minor_faults;
	u64 voluntary_switches, involuntary_switches;
};

struct interval_timer {
	u64 deadline; /* on the clock, or in CPU time used; 0 is off. May be read without the lock
		       */
	u64 interval;
};

/* All under tasks_lock unless marked. */
struct process {
	unsigned int references;  /* atomic: one for each task and pidfd */
	int pid;		  /* immutable */
	struct list_head threads; /* the leader first */
	unsigned int live_threads;
	struct list_head link; /* in the list of all processes */

	struct list_head children;
	struct list_head sibling;
	struct wait_queue child_changed; /* its own lock */
	struct wait_queue ended;	 /* likewise; woken when it becomes a zombie */
	int pgid, sid;
	struct tty *tty; /* the controlling terminal, or NULL */
	bool has_execed;

	bool exiting;		     /* every thread has been told to die */
	bool zombie;		     /* every thread has */
	bool reaped;		     /* and it has left the tree */
	int exit_status;	     /* as wait4 reports it */
	int exit_signal;	     /* what the parent is sent */
	int orphan_signal;	     /* what it is sent when its parent ends, or 0 */
	struct task_struct *execing; /* the thread that waits in execve for the others to die */

	struct sigaction actions[NSIG];
	struct signal_queue pending;
	int stop_signal;	 /* nonzero from a stop signal's delivery until SIGCONT */
	bool stopped;		 /* and every thread has obeyed it */
	unsigned int broadcasts; /* signals that it got as one of many processes */
	int unreported_status;	 /* a stop or continuation that wait4 has yet to see, or 0 */

	struct interval_timer timers[ITIMER_COUNT];
	struct timer alarm; /* for ITIMER_REAL */

	struct rlimit limits[RLIMIT_COUNT]; /* each value may be read without the lock */
	struct usage dead_threads_usage, children_usage;
};

struct sched_entity {
	u64 sum_exec_runtime;	     /* nanoseconds on a CPU */
	s64 vruntime;		     /* the same, weighted by priority */
	u64 exec_start;		     /* when it was last charged, or left the CPU */
	struct list_head group_node; /* in one of its run queue's lists */
	struct cfs_rq *cfs_rq;	     /* the run queue whose virtual time that is */
};

struct sched_info {
	unsigned long pcount; /* turns on a CPU */
	u64 run_delay;	      /* nanoseconds spent waiting for them */
	u64 last_queued;      /* while it waits: since when */
};

/* Tools read members by name: one that has Linux's name must have Linux's meaning. */
struct task_struct {
	unsigned int __state; /* atomic; TASK_* */
	unsigned int flags;   /* PF_*; write: its creator, and then the task itself */
	int pid;  /* immutable, except that execve in a thread takes over the leader's */
	int tgid; /* immutable */
	char comm[TASK_COMM_LEN];		    /* write: tasks_lock; always terminated */
	unsigned int usage;			    /* atomic: the reference count */
	struct process *process;		    /* immutable; NULL for the idle tasks */
	struct cred *cred;			    /* immutable: &own_cred */
	struct cred own_cred;			    /* write: the task itself, under tasks_lock */
	const struct nsproxy *nsproxy;		    /* immutable; NULL for the idle tasks */
	u64 start_time;				    /* immutable; nanoseconds since boot */
	char locals[TASK_LOCALS_SIZE] __aligned(8); /* the layers': see <kernel/task_hooks.h> */
	unsigned int fail_nth; /* atomic: which allocation from now is to fail, or 0 */

	/* Write: the task itself, under alloc_lock; others take it to read. NULL after exit. */
	struct spinlock alloc_lock;
	struct mm_struct *mm;
	struct fd_table *files;
	struct fs_context *fs;

	/* The scheduler's: the lock of the run queue of `cpu`. */
	unsigned int cpu;
	bool on_rq; /* queued or running */
	int prio;   /* the lower runs first: 99 - rt_priority if real-time, or else static_prio */
	int static_prio;	  /* 120 + niceness */
	unsigned int policy;	  /* SCHED_* */
	unsigned int rt_priority; /* 1 to 99 if real-time, or else 0 */
	unsigned int slice_ticks; /* how much of its turn a SCHED_RR task has used */
	bool sched_reset_on_fork;
	bool in_iowait; /* write: the task itself, around a sleep */
	struct sched_info sched_info;
	cpumask_t cpus_mask;
	struct sched_entity se;
	u64 utime, stime; /* se.sum_exec_runtime, split by the mode that the latest tick found */
	unsigned long nvcsw, nivcsw; /* voluntary and involuntary context switches */
	bool ticked_in_kernel;
	u32 time_scale; /* the weight in se.vruntime */

	/* tasks_lock */
	struct list_head thread_node;
	/* These two hold no reference, and are stale once the task has left `threads`. */
	struct task_struct *group_leader;
	struct task_struct *real_parent; /* the parent's leader; NULL for init and kernel threads */
	int exit_state;			 /* 0, TASK_ZOMBIE or TASK_DEAD */
	unsigned int ptrace;		 /* not 0 if its parent traces it */
	bool stopped;
	bool signal_work; /* may be read without the lock */
	sigset_t blocked;
	sigset_t awaited; /* by sigtimedwait */
	struct signal_queue pending;
	struct task_struct *vfork_parent; /* sleeps until this task execs or exits */

	/* Private to the task. */
	int exit_code; /* as wait4 would report it, from the start of do_exit() */
	sigset_t saved_sigmask;
	bool restore_sigmask;
	struct sigaltstack altstack;
	struct restart restart_block;
	unsigned long min_flt; /* page faults; /proc reads it too */
	int __user *set_child_tid, *clear_child_tid;
	void __user *robust_list;
	void *stack; /* its lowest address */
	struct thread_struct thread;
};

#define current cpu_current_task()

/* wait_event() for a disk: the sleep counts as I/O wait, in /proc/stat and sched_stat_iowait. */
#define io_wait_event(queue, condition)       \
	do {                                  \
		current->in_iowait = true;    \
		wait_event(queue, condition); \
		current->in_iowait = false;   \
	} while (0)

/* There are no user namespaces, so `ns` is NULL. Gives 0 or -EPERM. */
struct user_namespace;
int cap_capable(const struct cred *cred, struct user_namespace *ns, int cap, unsigned int opts);

static inline bool capable(int cap)
{
	return !cap_capable(current->cred, NULL, cap, 0);
}

/* Whether it is a supplementary group; and whether it is that or the one for files. */
bool cred_lists_group(const struct cred *cred, u32 gid);
bool cred_in_group(const struct cred *cred, u32 gid);

/* The soft limit. */
static inline unsigned long current_rlimit(int resource)
{
	return __atomic_load_n(&current->process->limits[resource].rlim_cur, __ATOMIC_RELAXED);
}

/* Whether an interruptible sleep should end. */
static inline bool signal_pending(void)
{
	return __atomic_load_n(&current->signal_work, __ATOMIC_RELAXED);
}

static inline bool fatal_signal_pending(void)
{
	return __atomic_load_n(&current->pending.set, __ATOMIC_RELAXED) & SIGNAL_BIT(SIGKILL);
}

/* These give a reference for task_put(), or NULL. Zombies are found too. */
struct task_struct *task_find(int pid);
/* The task with the lowest pid that is at least `pid`. */
struct task_struct *task_find_next(int pid);
void task_get(struct task_struct *task);
void task_put(struct task_struct *task);
/* A reference to its address space, or NULL once it has exited. */
struct mm_struct *task_get_mm(struct task_struct *task);

/* Renames a task; a long name is cut. */
void task_set_comm(struct task_struct *task, const char *name);

/* Fills all TASK_COMM_LEN bytes. During a rename they may be a mixture. Context: any. */
static inline void task_copy_comm(char *destination, const struct task_struct *task)
{
	/* Unlike memcpy(), an assignment lets the compiler drop the zeroing of a record's field. */
	struct comm {
		char bytes[TASK_COMM_LEN];
	};

	*(struct comm *)destination = *(const struct comm *)task->comm;
}

/* A consistent copy of what /proc shows of a task. */
struct task_info {
	char comm[TASK_COMM_LEN];
	bool traced;
	char state; /* R, S, D, T or Z */
	unsigned int flags;
	int pid, tgid, ppid, pgid, sid;
	int nice, prio;
	unsigned int policy, rt_priority;
	unsigned int cpu, threads;
	cpumask_t affinity;
	struct tty *tty;
	struct cred cred;
	u64 start_ns;
	u64 children_user_ns, children_system_ns;
	struct usage usage;
	sigset_t pending, shared_pending, blocked, ignored, caught;
};

/* The times and usage are those of the whole process, or of this one thread. */
void task_get_info(struct task_struct *task, bool whole_process, struct task_info *info);

struct task_statistics {
	unsigned int tasks;
	int last_pid;
	u64 forks;
};

void task_get_statistics(struct task_statistics *statistics);

/* Sends the signals that the current process's use of CPU time calls for. Context: the tick. */
void cpu_time_tick(void);

/* Ends the current process. `status` is as wait4 reports it. */
void do_group_exit(int exit_code) __attribute__((noreturn));

/*
 * execve's point of no return, called while the old mm is still current. It ends the other
 * threads, takes over the leader's pid, lets a vfork parent go on and resets signal handlers.
 * Gives 0, or -EINTR, with nothing changed, if the task is being killed.
 */
int task_begin_exec(void);

/* Job control, for the terminal. */
int process_group_session(int pgid); /* the group's session, or -ESRCH */
bool process_group_is_orphaned(int pgid);
void process_set_tty(struct process *process, struct tty *tty);
void session_clear_tty(int sid); /* for every process of the session */

#endif
