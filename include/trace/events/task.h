/* New tasks and new names. No task has an OOM score adjustment, so that field is 0. */
#ifndef TRACE_EVENTS_TASK_H
#define TRACE_EVENTS_TASK_H

#include <kernel/task.h>
#include <trace/tracepoint.h>

#undef TRACE_SYSTEM
#define TRACE_SYSTEM task

/* clang-format off */

TRACE_EVENT(task_newtask,
	TP_PROTO(struct task_struct *task, unsigned long clone_flags),
	TP_ARGS(task, clone_flags),
	TP_STRUCT__entry(
		__field(pid_t, pid)
		__array(char, comm, TASK_COMM_LEN)
		__field(unsigned long, clone_flags)
		__field(short, oom_score_adj)
	),
	TP_fast_assign(
		__entry->pid = task->pid;
		task_copy_comm(__entry->comm, task);
		__entry->clone_flags = clone_flags;
		__entry->oom_score_adj = 0;
	),
	TP_printk("pid=%d comm=%s clone_flags=%lx oom_score_adj=%hd",
		__entry->pid, __entry->comm, __entry->clone_flags, __entry->oom_score_adj)
);

/* `comm` is padded to TASK_COMM_LEN. */
TRACE_EVENT(task_rename,
	TP_PROTO(struct task_struct *task, const char *comm),
	TP_ARGS(task, comm),
	TP_STRUCT__entry(
		__field(pid_t, pid)
		__array(char, oldcomm, TASK_COMM_LEN)
		__array(char, newcomm, TASK_COMM_LEN)
		__field(short, oom_score_adj)
	),
	TP_fast_assign(
		__entry->pid = task->pid;
		task_copy_comm(__entry->oldcomm, task);
		__builtin_memcpy(__entry->newcomm, comm, TASK_COMM_LEN);
		__entry->oom_score_adj = 0;
	),
	TP_printk("pid=%d oldcomm=%s newcomm=%s oom_score_adj=%hd",
		__entry->pid, __entry->oldcomm, __entry->newcomm, __entry->oom_score_adj)
);

/* clang-format on */

#endif
