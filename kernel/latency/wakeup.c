/*
 * The tracers `wakeup` and `wakeup_rt`: the longest time from a task's wake-up until it runs.
 * Each follows one task at a time, and leaves it for any of higher priority that is woken.
 */
#include "latency.h"
#include <kernel/init.h>
#include <kernel/sched.h>
#include <trace/events/sched.h>
#include <trace/names.h>
#include <trace/record.h>
#include <trace/stack.h>

struct wakeup_tracer {
	struct latency_tracer common;
	int prio_limit; /* immutable: only tasks whose `prio` is lower are followed */

	struct spinlock lock;		/* by latency_lock(); its fields are also read without it */
	const struct task_struct *task; /* only compared: it cannot exit before it runs */
	int prio;
	unsigned int cpu; /* the task's, whose calls are recorded */
	struct latency_section section;
};

/* Of ftrace:wakeup, where `prev` is the waker, and ftrace:context_switch. */
struct pair_record {
	struct trace_entry common;
	unsigned int prev_pid, next_pid, next_cpu;
	unsigned char prev_prio, prev_state, next_prio, next_state;
};

/* A state is recorded as its place here: 0, or one more than the number of its bit. */
static const char state_letters[] = "RSDTtXZ";

static struct trace_event wakeup_event, switch_event;

static void print_pair(struct trace_text *text, const struct trace_event *event, const void *record)
{
	const struct pair_record *pair = record;

	trace_printf(text, " %7u:%3u:%c %s [%03u] %7u:%3u:%c %.16s", pair->prev_pid,
		     pair->prev_prio, state_letters[pair->prev_state % (sizeof(state_letters) - 1)],
		     event == &wakeup_event ? "  +" : "==>", pair->next_cpu, pair->next_pid,
		     pair->next_prio, state_letters[pair->next_state % (sizeof(state_letters) - 1)],
		     trace_name_of((int)pair->next_pid));
}

#define FIELD(field_type, member)                                                          \
	{                                                                                  \
		.type = #field_type, .name = #member,                                      \
		.offset = offsetof(struct pair_record, member), .size = sizeof(field_type) \
	}

static const struct trace_field pair_fields[] = {
	FIELD(unsigned int, prev_pid),	  FIELD(unsigned int, next_pid),
	FIELD(unsigned int, next_cpu),	  FIELD(unsigned char, prev_prio),
	FIELD(unsigned char, prev_state), FIELD(unsigned char, next_prio),
	FIELD(unsigned char, next_state),
};

/* clang-format off */
#define PAIR_EVENT(event_name, arrow) {								\
	.system = "ftrace",									\
	.name = (event_name),									\
	.flags = TRACE_EVENT_UNLABELLED | TRACE_EVENT_INTERNAL | TRACE_EVENT_NO_TRIGGERS,	\
	.class = &(const struct trace_event_class){						\
		.fields = pair_fields,								\
		.field_count = ARRAY_SIZE(pair_fields),						\
		.print_format = "\"%u:%u:%u  " arrow " %u:%u:%u [%03u]\", "			\
				"REC->prev_pid, REC->prev_prio, REC->prev_state, "		\
				"REC->next_pid, REC->next_prio, REC->next_state, REC->next_cpu",\
		.print = print_pair,								\
	},											\
}
/* clang-format on */

static struct trace_event wakeup_event = PAIR_EVENT("wakeup", "==+");
static struct trace_event switch_event = PAIR_EVENT("context_switch", "==>");

static unsigned char state_of(const struct task_struct *task)
{
	return (unsigned char)__builtin_ffs((int)(READ_ONCE(task->__state) & TASK_REPORT_MASK));
}

/* Any of the instance's bindings leads to its rings. */
static void record_pair(struct wakeup_tracer *tracer, const struct trace_event *event,
			const struct task_struct *next)
{
	struct trace_slot slot =
		trace_record_reserve(tracer->common.instance->stack, sizeof(struct pair_record));
	struct pair_record *pair = slot.record;

	if (!pair)
		return;
	*pair = (struct pair_record){
		.prev_pid = current->pid,
		.prev_prio = current->prio,
		.prev_state = state_of(current),
		.next_pid = next->pid,
		.next_prio = next->prio,
		.next_state = state_of(next),
		.next_cpu = next->cpu,
	};
	trace_port_describe(&pair->common, event->id);
	ring_commit(slot.ring);
	trace_add(tracer->section.records, 1);
}

static bool outranks_followed(const struct wakeup_tracer *tracer, const struct task_struct *task)
{
	return task->prio <
	       (READ_ONCE(tracer->task) ? READ_ONCE(tracer->prio) : tracer->prio_limit);
}

/* A task is meant to wait for a waker of higher priority, or for a real-time one of its own. */
static bool is_meant_to_wait(const struct task_struct *task)
{
	return current->pid && current->prio < task->prio + (task->prio < MAX_RT_PRIO);
}

static TRACE_ENTRANCE void woken(void *data, struct task_struct *task)
{
	struct wakeup_tracer *tracer = container_of(data, struct wakeup_tracer, common);

	/* One that is woken before it has left its CPU will not be switched to. */
	if (!outranks_followed(tracer, task) || is_meant_to_wait(task) ||
	    READ_ONCE(cpu_locals[task->cpu].task) == task)
		return;
	latency_lock(&tracer->lock);
	if (outranks_followed(tracer, task)) {
		bool begun = latency_begin(data, &tracer->section, 0);

		WRITE_ONCE(tracer->prio, task->prio);
		WRITE_ONCE(tracer->cpu, task->cpu);
		WRITE_ONCE(tracer->task, begun ? task : NULL);
		if (begun) {
			record_pair(tracer, &wakeup_event, task);
			trace_record_stack(tracer->common.instance);
			trace_add(tracer->section.records, 1);
		}
	}
	spin_release(&tracer->lock);
}

static TRACE_ENTRANCE void switched(void *data, bool preempt __maybe_unused,
				    struct task_struct *prev __maybe_unused,
				    struct task_struct *next,
				    unsigned int prev_state __maybe_unused)
{
	struct wakeup_tracer *tracer = container_of(data, struct wakeup_tracer, common);

	if (READ_ONCE(tracer->task) != next)
		return;
	latency_lock(&tracer->lock);
	if (tracer->task == next) {
		u64 ns = latency_end(data, &tracer->section);

		if (ns) {
			record_pair(tracer, &switch_event, next);
			latency_keep(data,
				     &(struct latency_report){ tracer->section, .ns = ns,
							       .cpus = TRACE_ALL_CPUS },
				     next);
		}
		WRITE_ONCE(tracer->task, NULL);
	}
	spin_release(&tracer->lock);
}

static TRACE_ENTRANCE void migrated(void *data, struct task_struct *task, int cpu)
{
	struct wakeup_tracer *tracer = container_of(data, struct wakeup_tracer, common);

	if (READ_ONCE(tracer->task) == task)
		WRITE_ONCE(tracer->cpu, cpu);
}

static __notrace void enter(uintptr_t entry, uintptr_t *slot, struct ftrace_client *client)
{
	struct wakeup_tracer *tracer = container_of(client, struct wakeup_tracer, common.functions);

	if (READ_ONCE(tracer->cpu) == cpu_id())
		latency_record_call(&tracer->common, &tracer->section, entry, slot);
}

static int prepare(struct wakeup_tracer *tracer, struct trace_instance *instance)
{
	int err = latency_prepare(&tracer->common, instance);

	if (!err) {
		tracer->task = NULL;
		tracer->section.open = false;
	}
	return err;
}

static struct wakeup_tracer any_task, real_time;

static int prepare_any_task(struct trace_instance *instance)
{
	return prepare(&any_task, instance);
}

static int prepare_real_time(struct trace_instance *instance)
{
	return prepare(&real_time, instance);
}

static void add_tracer(struct wakeup_tracer *tracer, const char *name, int prio_limit,
		       int (*prepare_it)(struct trace_instance *instance))
{
	tracer->prio_limit = prio_limit;
	tracer->common = (struct latency_tracer){
		.tracer = { .name = name, .prepare = prepare_it },
		.functions.enter = enter,
		.hooks = { LATENCY_HOOK(sched_wakeup, woken), LATENCY_HOOK(sched_wakeup_new, woken),
			   LATENCY_HOOK(sched_switch, switched),
			   LATENCY_HOOK(sched_migrate_task, migrated) },
	};
	latency_register(&tracer->common);
}

static int wakeup_init(void)
{
	struct trace_event *const events[] = { &wakeup_event, &switch_event };
	int err = 0;

	trace_port_lock();
	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		err = err ?: trace_event_register(events[i]) ?: trace_event_keep_format(events[i]);
	add_tracer(&any_task, "wakeup", INT32_MAX, prepare_any_task);
	add_tracer(&real_time, "wakeup_rt", MAX_RT_PRIO, prepare_real_time);
	trace_port_unlock();
	return err;
}
initcall(wakeup_init);
