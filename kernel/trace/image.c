/* Adding and removing the images of modules. */
#include "tombstone.h"
#include <trace/enable.h>
#include <trace/image.h>
#include <trace/registration.h>
#include <trace/tracer.h>
#include <trace/trigger.h>

static int add_event(struct trace_definition *definition)
{
	struct trace_event *event = &definition->event;
	int err;

	if (!event->class) /* else the loader has given it an amended copy */
		event->class = definition->class();
	event->hidden = true;
	err = trace_event_named(event->system, event->name) ? -TRACE_EEXIST
							    : trace_event_prepare(event);
	if (!err)
		trace_event_publish(event);
	return err;
}

/* Those before `end`. They have no probes, and their tombstones are ready, so none can fail. */
static void remove_events(const struct trace_image *image, const struct trace_definition *end)
{
	for (struct trace_definition *each = image->sections.events; each < end; each++)
		trace_event_remove(&each->event);
}

static struct trace_image **link_to(const struct trace_image *image)
{
	struct trace_image **link = &trace_images;

	while (*link != image)
		link = &(*link)->next;
	return link;
}

int trace_image_add(struct trace_image *image, const char **culprit)
{
	for (struct tracepoint *each = image->sections.tracepoints;
	     each < image->sections.tracepoints_end; each++) {
		if (tracepoint_find(trace_span_of(each->name))) {
			*culprit = each->name;
			return -TRACE_EEXIST;
		}
	}
	for (struct trace_definition *each = image->sections.events;
	     each < image->sections.events_end; each++) {
		int err = add_event(each);

		if (err) {
			*culprit = each->event.name;
			remove_events(image, each);
			return err;
		}
	}
	if (TRACE_WITH_FUNCTIONS && ftrace_image_add(image)) {
		remove_events(image, image->sections.events_end);
		return -TRACE_ENOMEM;
	}
	image->hidden = true;
	image->next = NULL;
	*link_to(NULL) = image;
	for (struct tracepoint *each = image->sections.tracepoints;
	     each < image->sections.tracepoints_end; each++)
		trace_registrations_attach(each);
	trace_sites_added();
	tracepoint_apply();
	return 0;
}

void trace_image_reveal(struct trace_image *image)
{
	for (struct trace_definition *each = image->sections.events;
	     each < image->sections.events_end; each++)
		each->event.hidden = false;
	image->hidden = false;
}

static bool is_needed(const struct trace_event *event)
{
	trace_for_each(binding, event->bindings) {
		/* In a condition, clang -O0 would keep the call that is left out. */
		bool needed = TRACE_WITH_TRIGGERS ? trace_triggers_need(binding) : binding->holds;

		if (needed)
			return true;
	}
	return false;
}

int trace_image_retire(struct trace_image *image, const char **culprit)
{
	for (struct tracepoint *each = image->sections.tracepoints;
	     each < image->sections.tracepoints_end; each++) {
		if (each->pins) {
			*culprit = each->name;
			return -TRACE_EBUSY;
		}
	}
	for (struct trace_definition *each = image->sections.events;
	     each < image->sections.events_end; each++) {
		if (is_needed(&each->event)) {
			*culprit = each->event.name;
			return -TRACE_EBUSY;
		}
	}
	for (struct trace_definition *each = image->sections.events;
	     each < image->sections.events_end; each++) {
		each->event.hidden = true;
		trace_for_each(binding, each->event.bindings) {
			if (TRACE_WITH_TRIGGERS)
				trace_triggers_remove(binding);
		}
	}
	image->hidden = true;
	return 0;
}

void trace_image_remove(struct trace_image *image)
{
	struct trace_change change = { 0 };

	/* First, since its sites will not run again and need no patching. */
	*link_to(image) = image->next;
	if (TRACE_WITH_FUNCTIONS)
		ftrace_image_remove(image);
	for (struct tracepoint *each = image->sections.tracepoints;
	     each < image->sections.tracepoints_end; each++)
		trace_registrations_detach(each);
	for (struct trace_definition *each = image->sections.events;
	     each < image->sections.events_end; each++) {
		trace_for_each(binding, each->event.bindings)
			trace_change_add(&change, binding, false);
	}
	trace_change_finish(&change, 0);
	remove_events(image, image->sections.events_end);
}
