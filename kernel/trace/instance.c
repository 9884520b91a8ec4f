/* Making an instance, and its settings. */
#include "binding_internal.h"
#include "buffer_internal.h"
#include "event_internal.h"
#include <trace/analysis.h>
#include <trace/enable.h>
#include <trace/tracer.h>

#define DEFAULT_WAKE_PERCENT 50

struct trace_instance *trace_instances;
uint64_t trace_written_to_removed;

const char *trace_option_names[TRACE_OPTIONS_MAX] = {
	[TRACE_OPTION_OVERWRITE] = "overwrite",
	[TRACE_OPTION_EVENT_FORK] = "event-fork",
	[TRACE_OPTION_STACKTRACE] = "stacktrace",
	[TRACE_OPTION_PAUSE_ON_TRACE] = "pause-on-trace",
	[TRACE_OPTION_CONTEXT_INFO] = "context-info",
	[TRACE_OPTION_IRQ_INFO] = "irq-info",
	[TRACE_OPTION_RECORD_TGID] = "record-tgid",
	[TRACE_OPTION_SYM_OFFSET] = "sym-offset",
	[TRACE_OPTION_MARKERS] = "markers",
	[TRACE_OPTION_RECORD_CMD] = "record-cmd",
};

static uint32_t default_options = 1u << TRACE_OPTION_CONTEXT_INFO | 1u << TRACE_OPTION_IRQ_INFO |
				  1u << TRACE_OPTION_MARKERS | 1u << TRACE_OPTION_RECORD_CMD;

/* The instance must be out of every probe's reach. */
static void instance_free(struct trace_instance *instance)
{
	trace_for_each(event, trace_events)
		trace_binding_destroy(instance, event);
	if (instance->buffers) {
		trace_for_each_cpu(cpu, TRACE_ALL_CPUS) {
			trace_port_free(instance->buffers[cpu].rings[0].data);
			trace_port_free(instance->buffers[cpu].rings[1].data);
		}
	}
	for (int list = 0; list < TRACE_PID_LISTS; list++)
		trace_port_free(instance->pids[list]);
	trace_error_log_clear(&instance->errors);
	trace_port_free(instance->functions);
	trace_port_free(instance->buffers);
	trace_port_free(instance->name);
	trace_port_free(instance);
}

static int instance_fill(struct trace_instance *instance, const char *name, uint64_t kib)
{
	instance->name = trace_span_copy(trace_span_of(name));
	instance->buffers = trace_port_alloc(trace_port_cpu_count() * sizeof(*instance->buffers));
	if (!instance->name || !instance->buffers)
		return -TRACE_ENOMEM;
	trace_for_each_cpu(cpu, TRACE_ALL_CPUS)
		instance->buffers[cpu].live = (uintptr_t)&instance->buffers[cpu].rings[0];
	trace_for_each(event, trace_events) {
		if (trace_binding_create(instance, event))
			return -TRACE_ENOMEM;
	}
	instance->marker = trace_binding_of(instance, &trace_marker_event);
	instance->stack = trace_binding_of(instance, &trace_stack_event);
	instance->wake_percent = DEFAULT_WAKE_PERCENT;
	instance->tracer = &trace_nop_tracer;
	instance->clock = &trace_clock_local;
	instance->page_size = RING_PAGE_MIN;
	instance->options = default_options;
	trace_set_option(instance, TRACE_OPTION_OVERWRITE, true);
	if (TRACE_WITH_FUNCTIONS && ftrace_instance_create(instance))
		return -TRACE_ENOMEM;
	return trace_resize(instance, TRACE_ALL_CPUS, kib);
}

int trace_instance_create(const char *name, uint64_t kib, struct trace_instance **created)
{
	struct trace_instance *instance = trace_port_alloc(sizeof(*instance));
	struct trace_instance **link = &trace_instances;
	int err;

	if (!instance)
		return -TRACE_ENOMEM;
	err = instance_fill(instance, name, kib);
	if (err) {
		instance_free(instance);
		return err;
	}
	instance->serial = trace_next_serial();
	while (*link)
		link = &(*link)->next;
	trace_publish(*link, instance);
	*created = instance;
	return 0;
}

int trace_instance_destroy(struct trace_instance *instance)
{
	struct trace_instance **link = &trace_instances;

	if (instance->users)
		return -TRACE_EBUSY;
	trace_set_tracer(instance, &trace_nop_tracer);
	if (TRACE_WITH_FUNCTIONS)
		ftrace_instance_destroy(instance);
	if (TRACE_WITH_TRIGGERS)
		trace_triggers_release(instance);
	trace_enable_system(instance, NULL, false);
	/* So that a recording gets the last records while the instance can still be found. */
	trace_pause(instance, TRACE_ALL_CPUS, true);
	trace_clear_both_rings(instance);
	while (*link != instance)
		link = &(*link)->next;
	trace_publish(*link, instance->next);
	trace_port_wait_for_probes();
	trace_for_each_cpu(cpu, TRACE_ALL_CPUS) {
		for (int i = 0; i < 2; i++)
			trace_written_to_removed +=
				ring_count(&instance->buffers[cpu].rings[i]).written;
	}
	instance_free(instance);
	return 0;
}

/*
 * The fence orders our earlier writes to the other CPUs' flags before this read. So if someone
 * changes CPU 0's flag and we miss it, their copies land after ours.
 */
static bool first_cpu_is_off(const struct trace_instance *instance)
{
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	return trace_acquire(instance->buffers[0].flags) & TRACE_BUFFER_OFF;
}

/*
 * CPU 0's flag is `tracing_on`, and the others are copies. Triggers change it from any CPU, so the
 * copy is repeated if one did so meanwhile: no CPU is left disagreeing with `tracing_on`.
 */
TRACE_NOTRACE bool trace_set_recording(struct trace_instance *instance, bool on)
{
	bool changed = trace_buffer_set_flag(&instance->buffers[0], TRACE_BUFFER_OFF, !on), off;

	do {
		off = first_cpu_is_off(instance);
		for (unsigned cpu = 1; cpu < trace_port_cpu_count(); cpu++)
			trace_buffer_set_flag(&instance->buffers[cpu], TRACE_BUFFER_OFF, off);
	} while (first_cpu_is_off(instance) != off);
	return changed;
}

bool trace_is_recording(const struct trace_instance *instance)
{
	return !(trace_load(instance->buffers[0].flags) & TRACE_BUFFER_OFF);
}

void trace_pause(struct trace_instance *instance, int cpus, bool pause)
{
	trace_for_each_cpu(cpu, cpus) {
		struct trace_buffer *buffer = &instance->buffers[cpu];

		buffer->pauses += pause ? 1 : -1;
		trace_buffer_set_flag(buffer, TRACE_BUFFER_PAUSED, buffer->pauses);
	}
	if (pause)
		trace_port_wait_for_probes();
}

void trace_set_cpus(struct trace_instance *instance, uint64_t mask)
{
	trace_for_each_cpu(cpu, TRACE_ALL_CPUS)
		trace_buffer_set_flag(&instance->buffers[cpu], TRACE_BUFFER_MASKED,
				      !(mask >> cpu & 1));
	trace_port_wait_for_probes();
}

uint64_t trace_cpus(const struct trace_instance *instance)
{
	uint64_t mask = 0;

	trace_for_each_cpu(cpu, TRACE_ALL_CPUS) {
		if (!(trace_load(instance->buffers[cpu].flags) & TRACE_BUFFER_MASKED))
			mask |= 1ull << cpu;
	}
	return mask;
}

enum trace_option trace_option_add(const char *name, bool on)
{
	enum trace_option option = 0;

	while (trace_option_names[option])
		option++;
	if (option + 1 == TRACE_OPTIONS_MAX)
		__builtin_trap();
	trace_option_names[option] = name;
	default_options |= (uint32_t)on << option;
	trace_for_each(instance, trace_instances)
		trace_set_option(instance, option, on);
	return option;
}

void trace_set_option(struct trace_instance *instance, enum trace_option option, bool on)
{
	trace_store(instance->options,
		    (instance->options & ~(1u << option)) | (uint32_t)on << option);
	if (option == TRACE_OPTION_OVERWRITE) {
		trace_for_each_cpu(cpu, TRACE_ALL_CPUS) {
			trace_store(instance->buffers[cpu].rings[0].overwrite, on);
			trace_store(instance->buffers[cpu].rings[1].overwrite, on);
		}
	} else {
		trace_bindings_update(instance);
	}
}
