/* Signals, as they are sent and as they take effect. */
#ifndef TRACE_EVENTS_SIGNAL_H
#define TRACE_EVENTS_SIGNAL_H

#include <kernel/task.h>
#include <trace/tracepoint.h>

#undef TRACE_SYSTEM
#define TRACE_SYSTEM signal

/* Values of signal_generate's result. */
#define TRACE_SIGNAL_DELIVERED 0
#define TRACE_SIGNAL_IGNORED 1
#define TRACE_SIGNAL_ALREADY_PENDING 2
#define TRACE_SIGNAL_OVERFLOW_FAIL 3
#define TRACE_SIGNAL_LOSE_INFO 4

/* clang-format off */

/* `group` says that it is for the whole process of `task`. */
TRACE_EVENT(signal_generate,
	TP_PROTO(int sig, const struct signal_info *info, struct task_struct *task, int group, int result),
	TP_ARGS(sig, info, task, group, result),
	TP_STRUCT__entry(
		__field(int, sig)
		__field(int, errno)
		__field(int, code)
		__array(char, comm, TASK_COMM_LEN)
		__field(pid_t, pid)
		__field(int, group)
		__field(int, result)
	),
	TP_fast_assign(
		__entry->sig = sig;
		__entry->errno = info->si_errno;
		__entry->code = info->si_code;
		task_copy_comm(__entry->comm, task);
		__entry->pid = task->pid;
		__entry->group = group;
		__entry->result = result;
	),
	TP_printk("sig=%d errno=%d code=%d comm=%s pid=%d grp=%d res=%d",
		__entry->sig, __entry->errno, __entry->code, __entry->comm, __entry->pid,
		__entry->group, __entry->result)
);

TRACE_EVENT(signal_deliver,
	TP_PROTO(int sig, const struct signal_info *info, const struct sigaction *action),
	TP_ARGS(sig, info, action),
	TP_STRUCT__entry(
		__field(int, sig)
		__field(int, errno)
		__field(int, code)
		__field(unsigned long, sa_handler)
		__field(unsigned long, sa_flags)
	),
	TP_fast_assign(
		__entry->sig = sig;
		__entry->errno = info->si_errno;
		__entry->code = info->si_code;
		__entry->sa_handler = action->sa_handler;
		__entry->sa_flags = action->sa_flags;
	),
	TP_printk("sig=%d errno=%d code=%d sa_handler=%lx sa_flags=%lx",
		__entry->sig, __entry->errno, __entry->code, __entry->sa_handler, __entry->sa_flags)
);

/* clang-format on */

#endif
