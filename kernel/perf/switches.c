/* The records of context switches, for events that have attr.context_switch. */
#include "perf.h"

struct other_task {
	u32 pid, tid;
};

static struct perf_event *switch_events;     /* write: perf_lock; read: the scheduler */
static struct other_task last_out[MAX_CPUS]; /* its own CPU, in the scheduler */

void perf_switches_join(struct perf_event *event)
{
	if (!event->attr.context_switch)
		return;
	event->next_for_switches = switch_events;
	trace_publish(switch_events, event);
}

void perf_switches_leave(struct perf_event *event)
{
	struct perf_event **link = &switch_events;

	if (!event->attr.context_switch)
		return;
	while (*link != event)
		link = &(*link)->next_for_switches;
	trace_publish(*link, event->next_for_switches);
	synchronize_rcu();
}

/* Only an event that watches a CPU learns who the other task is. */
static void note_switch(u16 misc, struct other_task other)
{
	for (struct perf_event *event = trace_acquire(switch_events); event;
	     event = trace_acquire(event->next_for_switches)) {
		if (event->slots[cpu_id()].counting)
			perf_write_note(
				event,
				event->owner ? PERF_RECORD_SWITCH : PERF_RECORD_SWITCH_CPU_WIDE,
				misc,
				(struct perf_piece){ &other, event->owner ? 0 : sizeof(other) },
				NULL);
	}
}

/*
 * Interrupts stay off from here to perf_note_switch_in(), so an event that watches this CPU
 * there was already in the list here.
 */
void perf_note_switch_out(void)
{
	const struct task_struct *next;
	u16 misc = PERF_RECORD_MISC_SWITCH_OUT;

	if (!READ_ONCE(switch_events))
		return;
	next = sched_next_task();
	if (current->on_rq || !current->pid)
		misc |= PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
	last_out[cpu_id()] = (struct other_task){ current->tgid, current->pid };
	note_switch(misc, (struct other_task){ next->tgid, next->pid });
}

void perf_note_switch_in(void)
{
	note_switch(0, last_out[cpu_id()]);
}
