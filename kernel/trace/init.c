/* Starting the core, with the kernel as its first image. */
#include "event_internal.h"
#include "record_internal.h"
#include <trace/image.h>
#include <trace/tracepoint.h>
#include <trace/tracer.h>

static struct trace_image kernel_image;
struct trace_image *trace_images;

/* So that the sections, and their bounds, exist in a kernel that has no event yet. */
TRACE_IN_SECTION("__tracepoints") static struct tracepoint no_tracepoints[0];
TRACE_IN_SECTION("__trace_events") static struct trace_definition no_events[0];

struct tracepoint *tracepoint_find(struct trace_span name)
{
	trace_for_each(image, trace_images) {
		for (struct tracepoint *each = image->sections.tracepoints;
		     each < image->sections.tracepoints_end; each++) {
			if (trace_span_is(name, each->name))
				return each;
		}
	}
	return NULL;
}

static int register_internal(struct trace_event *event)
{
	int err = trace_event_register(event);

	return err ? err : trace_event_keep_format(event);
}

int trace_init(const struct trace_unit *kernel)
{
	int err = trace_port_cpu_count() > TRACE_CPU_LIMIT ? -TRACE_ERANGE : trace_record_init();

	kernel_image.sections = *kernel;
	trace_images = &kernel_image;
	for (const struct trace_site *site = kernel->sites; site < kernel->sites_end; site++) {
		if (!site->tracepoint->sites)
			site->tracepoint->sites = site;
		site->tracepoint->sites_end = site + 1;
	}
	if (!err)
		err = register_internal(&trace_marker_event);
	if (!err)
		err = register_internal(&trace_stack_event);
	if (TRACE_WITH_FUNCTIONS && !err)
		err = ftrace_init();
	for (struct trace_definition *each = kernel->events; !err && each < kernel->events_end;
	     each++) {
		each->event.class = each->class();
		err = trace_event_register(&each->event);
	}
	return err;
}
