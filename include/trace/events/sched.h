/* The scheduler, and the life of a process. */
#ifndef TRACE_EVENTS_SCHED_H
#define TRACE_EVENTS_SCHED_H

#include <kernel/exec.h>
#include <kernel/task.h>
#include <trace/tracepoint.h>

#undef TRACE_SYSTEM
#define TRACE_SYSTEM sched

/* clang-format off */

TRACE_EVENT(sched_switch,
	TP_PROTO(bool preempt, struct task_struct *prev, struct task_struct *next, unsigned int prev_state),
	TP_ARGS(preempt, prev, next, prev_state),
	TP_STRUCT__entry(
		__array(char, prev_comm, TASK_COMM_LEN)
		__field(pid_t, prev_pid)
		__field(int, prev_prio)
		__field(long, prev_state)
		__array(char, next_comm, TASK_COMM_LEN)
		__field(pid_t, next_pid)
		__field(int, next_prio)
	),
	TP_fast_assign(
		task_copy_comm(__entry->prev_comm, prev);
		__entry->prev_pid = prev->pid;
		__entry->prev_prio = prev->prio;
		__entry->prev_state = preempt ? TASK_REPORT_PREEMPTED : prev_state & TASK_REPORT_MASK;
		task_copy_comm(__entry->next_comm, next);
		__entry->next_pid = next->pid;
		__entry->next_prio = next->prio;
	),
	TP_printk("prev_comm=%s prev_pid=%d prev_prio=%d prev_state=%s%s ==> next_comm=%s next_pid=%d next_prio=%d",
		__entry->prev_comm, __entry->prev_pid, __entry->prev_prio,
		(__entry->prev_state & TASK_REPORT_MASK) ?
			__print_flags(__entry->prev_state & TASK_REPORT_MASK, "|",
				{ TASK_INTERRUPTIBLE, "S" }, { TASK_UNINTERRUPTIBLE, "D" },
				{ TASK_STOPPED, "T" }, { TASK_TRACED, "t" },
				{ TASK_DEAD, "X" }, { TASK_ZOMBIE, "Z" }) :
			"R",
		(__entry->prev_state & TASK_REPORT_PREEMPTED) ? "+" : "",
		__entry->next_comm, __entry->next_pid, __entry->next_prio)
);

DECLARE_EVENT_CLASS(sched_wakeup_template,
	TP_PROTO(struct task_struct *p),
	TP_ARGS(p),
	TP_STRUCT__entry(
		__array(char, comm, TASK_COMM_LEN)
		__field(pid_t, pid)
		__field(int, prio)
		__field(int, target_cpu)
	),
	TP_fast_assign(
		task_copy_comm(__entry->comm, p);
		__entry->pid = p->pid;
		__entry->prio = p->prio;
		__entry->target_cpu = p->cpu;
	),
	TP_printk("comm=%s pid=%d prio=%d target_cpu=%03d",
		__entry->comm, __entry->pid, __entry->prio, __entry->target_cpu)
);

/* A wake-up begins; the task is on its run queue; a new task is, for the first time. */
DEFINE_EVENT(sched_wakeup_template, sched_waking, TP_PROTO(struct task_struct *p), TP_ARGS(p));
DEFINE_EVENT(sched_wakeup_template, sched_wakeup, TP_PROTO(struct task_struct *p), TP_ARGS(p));
DEFINE_EVENT(sched_wakeup_template, sched_wakeup_new, TP_PROTO(struct task_struct *p), TP_ARGS(p));

TRACE_EVENT(sched_migrate_task,
	TP_PROTO(struct task_struct *task, int dest_cpu),
	TP_ARGS(task, dest_cpu),
	TP_STRUCT__entry(
		__array(char, comm, TASK_COMM_LEN)
		__field(pid_t, pid)
		__field(int, prio)
		__field(int, orig_cpu)
		__field(int, dest_cpu)
	),
	TP_fast_assign(
		task_copy_comm(__entry->comm, task);
		__entry->pid = task->pid;
		__entry->prio = task->prio;
		__entry->orig_cpu = task->cpu;
		__entry->dest_cpu = dest_cpu;
	),
	TP_printk("comm=%s pid=%d prio=%d orig_cpu=%d dest_cpu=%d",
		__entry->comm, __entry->pid, __entry->prio, __entry->orig_cpu, __entry->dest_cpu)
);

/* A task is charged for the time that it has run since it was last charged. */
TRACE_EVENT(sched_stat_runtime,
	TP_PROTO(struct task_struct *tsk, u64 runtime),
	TP_ARGS(tsk, runtime),
	TP_STRUCT__entry(
		__array(char, comm, TASK_COMM_LEN)
		__field(pid_t, pid)
		__field(u64, runtime)
	),
	TP_fast_assign(
		task_copy_comm(__entry->comm, tsk);
		__entry->pid = tsk->pid;
		__entry->runtime = runtime;
	),
	TP_printk("comm=%s pid=%d runtime=%llu [ns]",
		__entry->comm, __entry->pid, (unsigned long long)__entry->runtime)
);

DECLARE_EVENT_CLASS(sched_stat_template,
	TP_PROTO(struct task_struct *tsk, u64 delay),
	TP_ARGS(tsk, delay),
	TP_STRUCT__entry(
		__array(char, comm, TASK_COMM_LEN)
		__field(pid_t, pid)
		__field(u64, delay)
	),
	TP_fast_assign(
		task_copy_comm(__entry->comm, tsk);
		__entry->pid = tsk->pid;
		__entry->delay = delay;
	),
	TP_printk("comm=%s pid=%d delay=%llu [ns]",
		__entry->comm, __entry->pid, (unsigned long long)__entry->delay)
);

/* The end of a wait for a CPU; of a sleep in state S; of one in D; of one in D for a disk. */
DEFINE_EVENT(sched_stat_template, sched_stat_wait, TP_PROTO(struct task_struct *tsk, u64 delay), TP_ARGS(tsk, delay));
DEFINE_EVENT(sched_stat_template, sched_stat_sleep, TP_PROTO(struct task_struct *tsk, u64 delay), TP_ARGS(tsk, delay));
DEFINE_EVENT(sched_stat_template, sched_stat_blocked, TP_PROTO(struct task_struct *tsk, u64 delay), TP_ARGS(tsk, delay));
DEFINE_EVENT(sched_stat_template, sched_stat_iowait, TP_PROTO(struct task_struct *tsk, u64 delay), TP_ARGS(tsk, delay));

TRACE_EVENT(sched_process_fork,
	TP_PROTO(struct task_struct *parent, struct task_struct *child),
	TP_ARGS(parent, child),
	TP_STRUCT__entry(
		__array(char, parent_comm, TASK_COMM_LEN)
		__field(pid_t, parent_pid)
		__array(char, child_comm, TASK_COMM_LEN)
		__field(pid_t, child_pid)
	),
	TP_fast_assign(
		task_copy_comm(__entry->parent_comm, parent);
		__entry->parent_pid = parent->pid;
		task_copy_comm(__entry->child_comm, child);
		__entry->child_pid = child->pid;
	),
	TP_printk("comm=%s pid=%d child_comm=%s child_pid=%d",
		__entry->parent_comm, __entry->parent_pid, __entry->child_comm, __entry->child_pid)
);

TRACE_EVENT(sched_process_exec,
	TP_PROTO(struct task_struct *task, pid_t old_pid, struct linux_binprm *bprm),
	TP_ARGS(task, old_pid, bprm),
	TP_STRUCT__entry(
		__string(filename, bprm->filename)
		__field(pid_t, pid)
		__field(pid_t, old_pid)
	),
	TP_fast_assign(
		__assign_str(filename);
		__entry->pid = task->pid;
		__entry->old_pid = old_pid;
	),
	TP_printk("filename=%s pid=%d old_pid=%d",
		__get_str(filename), __entry->pid, __entry->old_pid)
);

DECLARE_EVENT_CLASS(sched_process_template,
	TP_PROTO(struct task_struct *task),
	TP_ARGS(task),
	TP_STRUCT__entry(
		__array(char, comm, TASK_COMM_LEN)
		__field(pid_t, pid)
		__field(int, prio)
	),
	TP_fast_assign(
		task_copy_comm(__entry->comm, task);
		__entry->pid = task->pid;
		__entry->prio = task->prio;
	),
	TP_printk("comm=%s pid=%d prio=%d", __entry->comm, __entry->pid, __entry->prio)
);

DEFINE_EVENT(sched_process_template, sched_process_exit, TP_PROTO(struct task_struct *task), TP_ARGS(task));
DEFINE_EVENT(sched_process_template, sched_process_free, TP_PROTO(struct task_struct *task), TP_ARGS(task));

/* `pid` is the process or group that is waited for, or 0 for any child. */
TRACE_EVENT(sched_process_wait,
	TP_PROTO(pid_t pid),
	TP_ARGS(pid),
	TP_STRUCT__entry(
		__array(char, comm, TASK_COMM_LEN)
		__field(pid_t, pid)
		__field(int, prio)
	),
	TP_fast_assign(
		task_copy_comm(__entry->comm, current);
		__entry->pid = pid;
		__entry->prio = current->prio;
	),
	TP_printk("comm=%s pid=%d prio=%d", __entry->comm, __entry->pid, __entry->prio)
);

/* clang-format on */

#endif
