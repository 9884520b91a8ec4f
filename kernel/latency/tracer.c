/*
 * Keeping the worst case. A tracer writes every section to the live rings, among the instance's
 * events. When one is the longest yet, it takes a snapshot and notes the section's times. `trace`
 * then shows the snapshot's records between those times, so nothing is copied or cleared in a
 * probe.
 */
#include "latency.h"
#include <kernel/init.h>
#include <kernel/printk.h>
#include <kernel/sched.h>
#include <trace/function_port.h>
#include <trace/pids.h>
#include <trace/print.h>
#include <trace/snapshot.h>
#include <trace/stack.h>

#define NOT_RECORDING (TRACE_BUFFER_OFF | TRACE_BUFFER_PAUSED | TRACE_BUFFER_MASKED)

static enum trace_option function_option; /* immutable after start-up */

static bool is_recording(const struct trace_instance *instance)
{
	return !(trace_load(instance->buffers[cpu_id()].flags) & NOT_RECORDING);
}

bool latency_begin(struct latency_tracer *tracer, struct latency_section *section, unsigned long ip)
{
	section->open = false;
	if (!is_recording(tracer->instance))
		return false;
	section->from = trace_now(tracer->instance);
	section->began_ns = trace_port_clock();
	section->ip = ip;
	section->records = 0;
	trace_publish(section->open, true);
	return true;
}

static bool is_worth_keeping(const struct trace_instance *instance, u64 ns)
{
	u64 threshold = trace_load(ftrace_settings.threshold_ns);

	return threshold ? ns >= threshold : ns > trace_load(instance->max_latency_ns);
}

u64 latency_end(struct latency_tracer *tracer, struct latency_section *section)
{
	s64 ns = (s64)(trace_port_clock() - section->began_ns); /* by two CPUs' clocks, perhaps */

	if (!section->open)
		return 0;
	trace_store(section->open, false);
	return ns > 0 && is_recording(tracer->instance) && is_worth_keeping(tracer->instance, ns)
		       ? ns
		       : 0;
}

void latency_keep(struct latency_tracer *tracer, struct latency_report *report,
		  const struct task_struct *task)
{
	struct trace_instance *instance = tracer->instance;

	trace_record_stack(instance);
	report->section.records++;
	report->to = trace_now(instance);
	report->cpu = cpu_id();
	task_copy_comm(report->comm, task);
	report->pid = task->pid;
	report->uid = task->cred->uid.val;
	report->nice = task->static_prio - PRIO_OF_NICE_0;
	report->policy = task->policy;
	report->rt_priority = task->rt_priority;

	latency_lock(&tracer->lock);
	/* Another CPU may have kept a longer one meanwhile. */
	if (is_worth_keeping(instance, report->ns) && trace_snapshot_take(instance, report->cpus)) {
		tracer->kept = *report;
		trace_store(instance->max_latency_ns, report->ns);
	}
	spin_release(&tracer->lock);
}

__notrace void latency_record_call(struct latency_tracer *tracer, struct latency_section *section,
				   uintptr_t entry, uintptr_t *slot)
{
	if (trace_acquire(section->open) &&
	    trace_pid_passes(tracer->instance, TRACE_PIDS_FUNCTION_ONLY, trace_port_pid()) &&
	    ftrace_record_call(tracer->instance, entry, ftrace_caller(slot)))
		trace_add(section->records, 1);
}

static struct latency_tracer *tracer_of(const struct trace_instance *instance)
{
	return container_of(instance->tracer, struct latency_tracer, tracer);
}

/* Leaves the iterator only the report's records, and gives their number. */
static u64 narrow(struct ring_iterator *iterator, const struct latency_report *report)
{
	struct ring_iterator ahead;
	struct ring_record record;
	u64 count = 0;

	while (ring_iterator_peek(iterator, &record, NULL, 0) && record.time < report->section.from)
		ring_iterator_advance(iterator, &record);
	ahead = *iterator;
	for (; ring_iterator_peek(&ahead, &record, NULL, 0) && record.time <= report->to; count++)
		ring_iterator_advance(&ahead, &record);
	iterator->last_sequence = ahead.cursor.sequence;
	iterator->last_offset = ahead.cursor.offset;
	return count;
}

static void show_kept(struct trace_reader *reader)
{
	struct latency_tracer *tracer = tracer_of(reader->instance);
	const struct latency_report *report = &tracer->shown;
	unsigned long flags = raw_irq_save();
	u64 held = 0;

	latency_lock(&tracer->lock);
	tracer->shown = tracer->kept;
	trace_for_each_cpu(cpu, reader->cpus)
		reader->rings[cpu] = trace_spare_ring(&reader->instance->buffers[cpu]);
	spin_release(&tracer->lock);
	raw_irq_restore(flags);

	trace_for_each_cpu(cpu, reader->cpus) {
		struct ring_iterator *iterator = &reader->iterators[cpu];

		ring_iterator_open(iterator, reader->rings[cpu], UINT64_MAX);
		if (report->ns && (report->cpus == TRACE_ALL_CPUS || report->cpus == (int)cpu))
			held += narrow(iterator, report);
		else
			iterator->last_sequence = iterator->last_offset = 0;
	}
	reader->origin = report->section.from;
	tracer->shown_counts = (struct ring_counts){
		.held = held,
		.overwritten = max(report->section.records, held) - held,
	};
}

static void header(struct trace_text *text, const struct trace_instance *instance)
{
	const struct latency_tracer *tracer = tracer_of(instance);

	if (!tracer->shown_counts.held)
		return;
	if (trace_has_option(instance, latency_format_option))
		latency_print_header(text, instance, tracer->shown_counts, &tracer->shown);
	else
		trace_print_header(text, instance, tracer->shown_counts);
}

static bool wants(const struct ftrace_client *client, uintptr_t entry)
{
	const struct latency_tracer *tracer =
		container_of(client, struct latency_tracer, functions);

	return tracer->traces_functions &&
	       ftrace_instance_wants(tracer->instance->functions, entry);
}

static void update(struct trace_instance *instance)
{
	struct latency_tracer *tracer = tracer_of(instance);

	if (tracer->traces_functions != trace_has_option(instance, function_option)) {
		tracer->traces_functions = !tracer->traces_functions;
		ftrace_update();
	}
}

int latency_prepare(struct latency_tracer *tracer, struct trace_instance *instance)
{
	if (tracer->instance || instance->snapshot_holds)
		return -EBUSY;
	return trace_snapshot_allocate(instance) ?: ftrace_prepare(&tracer->functions);
}

/* The options that are on while a tracer runs. */
static void set_own_options(struct trace_instance *instance, u32 values)
{
	const enum trace_option own[] = { latency_format_option, TRACE_OPTION_OVERWRITE,
					  TRACE_OPTION_PAUSE_ON_TRACE };

	for (size_t i = 0; i < ARRAY_SIZE(own); i++)
		trace_set_option(instance, own[i], values >> own[i] & 1);
}

#define for_each_hook(hook, tracer)                       \
	for (struct latency_hook *hook = (tracer)->hooks; \
	     hook < (tracer)->hooks + LATENCY_HOOKS_MAX && hook->tracepoint; hook++)

static void start(struct trace_instance *instance)
{
	struct latency_tracer *tracer = tracer_of(instance);

	tracer->instance = instance;
	tracer->kept.ns = 0;
	tracer->options_before = instance->options;
	tracer->traces_functions = trace_has_option(instance, function_option);
	set_own_options(instance, UINT32_MAX);
	trace_snapshot_clear(instance, TRACE_ALL_CPUS);
	trace_store(instance->max_latency_ns, 0);
	ftrace_start(&tracer->functions);

	/* So that no section begins while the hook that would end it is missing. */
	trace_pause(instance, TRACE_ALL_CPUS, true);
	for_each_hook(hook, tracer)
	{
		hook->probe.data = tracer;
		tracepoint_start(hook->tracepoint);
		tracepoint_attach(hook->tracepoint, &hook->probe);
	}
	tracepoint_apply();
	trace_pause(instance, TRACE_ALL_CPUS, false);
}

static void stop(struct trace_instance *instance)
{
	struct latency_tracer *tracer = tracer_of(instance);

	trace_pause(instance, TRACE_ALL_CPUS, true);
	for_each_hook(hook, tracer)
	{
		tracepoint_detach(hook->tracepoint, &hook->probe);
		tracepoint_stop(hook->tracepoint);
	}
	tracepoint_apply();
	set_own_options(instance, tracer->options_before);
	ftrace_stop(&tracer->functions);
	trace_pause(instance, TRACE_ALL_CPUS, false);
	trace_snapshot_clear(instance, TRACE_ALL_CPUS);
	tracer->instance = NULL;
}

void latency_register(struct latency_tracer *tracer)
{
	tracer->functions.wants = wants;
	tracer->tracer.start = start;
	tracer->tracer.stop = stop;
	tracer->tracer.update = update;
	tracer->tracer.show_kept = show_kept;
	tracer->tracer.header = header;
	tracer->tracer.print = ftrace_print;
	trace_tracer_register(&tracer->tracer);
}

static int latency_init(void)
{
	trace_port_lock();
	latency_format_init();
	function_option = trace_option_add("function-trace", true);
	KASSERT(function_option + 1 < TRACE_OPTIONS_MAX);
	trace_port_unlock();
	return 0;
}
initcall(latency_init);
