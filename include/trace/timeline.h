/*
 * Ready events for a timeline, from ready/timeline.c. Their records have Linux's names and layouts,
 * by which viewers know them, but they take plain arguments. The idle task's pid is 0.
 */
#ifndef TRACE_TIMELINE_H
#define TRACE_TIMELINE_H

#include <trace/names.h>
#include <trace/tracepoint.h>

/* Why a task left its CPU. The values are Linux's. */
enum {
	TRACE_TASK_RUNNABLE = 0,
	TRACE_TASK_SLEEPING = 1,
	TRACE_TASK_BLOCKED = 2,
	TRACE_TASK_EXITED = 0x20,
};

#define TRACE_TASK_PRIORITY 120 /* Linux's for an ordinary task */

/* A file that makes events of its own may include this header too. */
#pragma push_macro("TRACE_SYSTEM")
#pragma push_macro("CREATE_TRACE_POINTS")
#undef CREATE_TRACE_POINTS
#ifdef TRACE_CREATE_TIMELINE
#define CREATE_TRACE_POINTS

/* Fills in a field that is all zeros, and saves the name for the task's other records. */
TRACE_INLINE void trace_note_task(char *field, int pid, const char *name)
{
	const char *known = name ? name : trace_name_of(pid);

	__builtin_memcpy(field, known, trace_strnlen(known, TRACE_NAME_SIZE - 1));
	if (name)
		trace_name_save(pid, field);
}
#endif

/* clang-format off */

#undef TRACE_SYSTEM
#define TRACE_SYSTEM sched

/* A name may be NULL, for the one that the task had last. */
TRACE_EVENT(sched_switch,
	TP_PROTO(int prev_pid, const char *prev_name, int prev_state, int next_pid, const char *next_name),
	TP_ARGS(prev_pid, prev_name, prev_state, next_pid, next_name),
	TP_STRUCT__entry(
		__array(char, prev_comm, TRACE_NAME_SIZE)
		__field(int, prev_pid)
		__field(int, prev_prio)
		__field(long, prev_state)
		__array(char, next_comm, TRACE_NAME_SIZE)
		__field(int, next_pid)
		__field(int, next_prio)
	),
	TP_fast_assign(
		/* Viewers expect this of the task that leaves, whoever is current by now. */
		__entry->ent.pid = prev_pid;
		trace_note_task(__entry->prev_comm, prev_pid, prev_name);
		__entry->prev_pid = prev_pid;
		__entry->prev_prio = TRACE_TASK_PRIORITY;
		__entry->prev_state = prev_state;
		trace_note_task(__entry->next_comm, next_pid, next_name);
		__entry->next_pid = next_pid;
		__entry->next_prio = TRACE_TASK_PRIORITY;
	),
	TP_printk("prev_comm=%s prev_pid=%d prev_prio=%d prev_state=%s ==> next_comm=%s next_pid=%d next_prio=%d",
		__entry->prev_comm, __entry->prev_pid, __entry->prev_prio,
		__entry->prev_state ?
			__print_flags(__entry->prev_state, "|", { 1, "S" }, { 2, "D" }, { 0x20, "Z" }) : "R",
		__entry->next_comm, __entry->next_pid, __entry->next_prio)
);

/* A task is made runnable, perhaps for the CPU `target_cpu`. */
TRACE_EVENT(sched_waking,
	TP_PROTO(int pid, const char *name, int target_cpu),
	TP_ARGS(pid, name, target_cpu),
	TP_STRUCT__entry(
		__array(char, comm, TRACE_NAME_SIZE)
		__field(int, pid)
		__field(int, prio)
		__field(int, target_cpu)
	),
	TP_fast_assign(
		trace_note_task(__entry->comm, pid, name);
		__entry->pid = pid;
		__entry->prio = TRACE_TASK_PRIORITY;
		__entry->target_cpu = target_cpu;
	),
	TP_printk("comm=%s pid=%d prio=%d target_cpu=%03d",
		__entry->comm, __entry->pid, __entry->prio, __entry->target_cpu)
);

#undef TRACE_SYSTEM
#define TRACE_SYSTEM raw_syscalls

TRACE_EVENT(sys_enter,
	TP_PROTO(long id, unsigned long a0, unsigned long a1, unsigned long a2, unsigned long a3,
		 unsigned long a4, unsigned long a5),
	TP_ARGS(id, a0, a1, a2, a3, a4, a5),
	TP_STRUCT__entry(
		__field(long, id)
		__array(unsigned long, args, 6)
	),
	TP_fast_assign(
		__entry->id = id;
		__entry->args[0] = a0;
		__entry->args[1] = a1;
		__entry->args[2] = a2;
		__entry->args[3] = a3;
		__entry->args[4] = a4;
		__entry->args[5] = a5;
	),
	TP_printk("NR %ld (%lx, %lx, %lx, %lx, %lx, %lx)", __entry->id, __entry->args[0],
		  __entry->args[1], __entry->args[2], __entry->args[3], __entry->args[4],
		  __entry->args[5])
);

TRACE_EVENT(sys_exit,
	TP_PROTO(long id, long ret),
	TP_ARGS(id, ret),
	TP_STRUCT__entry(
		__field(long, id)
		__field(long, ret)
	),
	TP_fast_assign(
		__entry->id = id;
		__entry->ret = ret;
	),
	TP_printk("NR %ld = %ld", __entry->id, __entry->ret)
);

#undef TRACE_SYSTEM
#define TRACE_SYSTEM irq

TRACE_EVENT(irq_handler_entry,
	TP_PROTO(int irq, const char *name),
	TP_ARGS(irq, name),
	TP_STRUCT__entry(
		__field(int, irq)
		__string(name, name)
	),
	TP_fast_assign(
		__entry->irq = irq;
		__assign_str(name);
	),
	TP_printk("irq=%d name=%s", __entry->irq, __get_str(name))
);

TRACE_EVENT(irq_handler_exit,
	TP_PROTO(int irq, bool handled),
	TP_ARGS(irq, handled),
	TP_STRUCT__entry(
		__field(int, irq)
		__field(int, ret)
	),
	TP_fast_assign(
		__entry->irq = irq;
		__entry->ret = handled;
	),
	TP_printk("irq=%d ret=%s", __entry->irq, __entry->ret ? "handled" : "unhandled")
);

/* clang-format on */

#undef TRACE_SYSTEM
#undef CREATE_TRACE_POINTS
#pragma pop_macro("CREATE_TRACE_POINTS")
#pragma pop_macro("TRACE_SYSTEM")

#endif
