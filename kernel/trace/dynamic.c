/*
 * The list of dynamic events. A request's lines only collect arrivals and mark those that leave;
 * finish() then does all of that, or nothing.
 */
#include "index.h"
#include "tombstone.h"
#include <trace/dynamic.h>

static struct trace_dynamic_kind *kinds;

struct trace_dynamic *trace_dynamics;
static struct trace_dynamic **end = &trace_dynamics;

/* The request under way. Its arrivals are at the list's end, and in an index of their own. */
static struct trace_dynamic **arrivals, *leavers;
static struct trace_event *arrivals_by_name;

int trace_dynamic_make(struct trace_event *event, struct trace_error *error)
{
	int err = trace_event_prepare(event);

	if (err == -TRACE_ENOSPC)
		error->cause =
			"No event id is free; those of removed events are, once every buffer is empty";
	return err;
}

trace_event_maker *trace_dynamic_maker;

void trace_dynamic_register(struct trace_dynamic_kind *kind)
{
	kind->next = kinds;
	kinds = kind;
}

static void discard(struct trace_dynamic *dynamic)
{
	*dynamic->link = dynamic->next;
	*(dynamic->next ? &dynamic->next->link : &end) = dynamic->link;
	dynamic->kind->free(dynamic);
}

int trace_dynamic_add(struct trace_dynamic *dynamic, const struct trace_dynamic_kind *kind,
		      struct trace_error *error)
{
	struct trace_event *event = &dynamic->event;
	struct trace_event *old = trace_event_named(event->system, event->name);

	if ((old && !(trace_dynamic_of(old) && trace_dynamic_of(old)->leaving)) ||
	    *trace_index_seek(&arrivals_by_name, trace_order_by_name, event)) {
		kind->free(dynamic);
		return trace_fail(error, TRACE_EEXIST, NULL, "Event already exists");
	}
	event->flags |= TRACE_EVENT_DYNAMIC;
	event->tracepoint = &dynamic->tracepoint;
	dynamic->tracepoint.name = event->name;
	dynamic->kind = kind;
	dynamic->link = end;
	*end = dynamic;
	end = &dynamic->next;
	trace_index_insert(&arrivals_by_name, trace_order_by_name, event, event);
	return 0;
}

static int mark_leaving(struct trace_dynamic *dynamic, struct trace_error *error)
{
	if (dynamic->holds || dynamic->tracepoint.probes)
		return trace_fail(error, TRACE_EBUSY, NULL,
				  "The event is enabled, or a trigger uses it");
	dynamic->leaving = true;
	dynamic->next_leaving = leavers;
	leavers = dynamic;
	return 0;
}

static bool is_of(const struct trace_dynamic *dynamic, const struct trace_dynamic_kind *kind)
{
	return dynamic && !dynamic->leaving && (!kind || dynamic->kind == kind);
}

struct trace_dynamic *trace_dynamic_find(const char *system, const char *name)
{
	struct trace_dynamic *old = trace_dynamic_of(trace_event_named(system, name));

	if (is_of(old, NULL))
		return old;
	return trace_dynamic_of(
		*trace_index_seek(&arrivals_by_name, trace_order_by_name,
				  &(struct trace_event){ .system = system, .name = name }));
}

struct removal {
	const struct trace_dynamic_kind *kind;
	struct trace_span system, name, parts;
	struct trace_error *error;
	bool found;
	int err;
};

/* Whether the whole event is to go. */
static bool takes(struct removal *removal, struct trace_dynamic *dynamic)
{
	int left = 0;

	if (removal->err || !is_of(dynamic, removal->kind) ||
	    !(trace_span_empty(removal->name) ||
	      trace_span_is(removal->name, dynamic->event.name)) ||
	    !(trace_span_empty(removal->system) ||
	      trace_span_is(removal->system, dynamic->event.system)))
		return false;
	if (dynamic->kind->remove_parts && !trace_span_empty(removal->parts))
		left = dynamic->kind->remove_parts(dynamic, removal->parts, removal->error);
	removal->found |= left != -TRACE_ENOENT;
	removal->err = left < 0 && left != -TRACE_ENOENT ? left : 0;
	return !left;
}

int trace_dynamic_remove(const struct trace_dynamic_kind *kind, struct trace_span system,
			 struct trace_span name, struct trace_span parts, struct trace_error *error)
{
	struct removal removal = { kind, system, name, parts, error, false, 0 };
	bool by_name = !trace_span_empty(name);

	for (struct trace_event *each = trace_events; each;
	     each = by_name ? trace_next_system(each) : each->next) {
		struct trace_dynamic *dynamic = trace_dynamic_of(
			by_name ? trace_event_find(trace_span_of(each->system), name) : each);

		if (takes(&removal, dynamic))
			removal.err = mark_leaving(dynamic, error);
	}
	for (struct trace_dynamic *dynamic = *arrivals, *next; dynamic; dynamic = next) {
		next = dynamic->next;
		if (takes(&removal, dynamic)) {
			trace_index_remove(trace_index_seek(&arrivals_by_name, trace_order_by_name,
							    &dynamic->event));
			discard(dynamic);
		}
	}
	return removal.found ? removal.err
			     : trace_fail(error, TRACE_ENOENT, name.at, "No such event");
}

/* Prepares all the arrivals, or none. */
static int prepare_arrivals(struct trace_error *error)
{
	trace_for_each(dynamic, *arrivals) {
		struct trace_event *event = &dynamic->event;
		int err = trace_dynamic_maker ? trace_dynamic_maker(event->name, event, error)
					      : trace_dynamic_make(event, error);

		if (!err)
			continue;
		for (struct trace_dynamic *done = *arrivals; done != dynamic; done = done->next)
			trace_event_cancel(&done->event);
		return err;
	}
	return 0;
}

/* Applies the request, or drops it if `err` is not 0. Returns the first error. */
static int finish(int err, struct trace_error *error)
{
	struct trace_dynamic *first;

	err = err ?: prepare_arrivals(error);
	trace_for_each(kind, kinds) {
		if (kind->finish)
			kind->finish(!err);
	}
	while (err && *arrivals)
		discard(*arrivals);
	first = *arrivals;
	while (leavers) {
		struct trace_dynamic *dynamic = leavers;

		leavers = dynamic->next_leaving;
		dynamic->leaving = false;
		if (!err) {
			trace_event_remove(&dynamic->event);
			discard(dynamic);
		}
	}
	trace_for_each(dynamic, first)
		trace_event_publish(&dynamic->event);
	arrivals_by_name = NULL;
	return err;
}

struct trace_span trace_dynamic_next_line(struct trace_span *text)
{
	struct trace_span line = trace_take_item(text, '\n');

	return trace_trim(trace_take_item(&line, '#'));
}

int trace_dynamic_request(struct trace_span text, trace_dynamic_line *run,
			  struct trace_error *error)
{
	const struct trace_span whole = text;
	int err = 0;

	trace_for_each(kind, kinds) {
		if (kind->prepare)
			kind->prepare(text);
	}
	arrivals = end;
	while (!err && !trace_span_empty(text)) {
		error->command = trace_dynamic_next_line(&text);
		if (!trace_span_empty(error->command))
			err = run(error->command, error);
	}
	if (!err)
		error->command = whole;
	return finish(err, error);
}

int trace_dynamic_remove_all(const struct trace_dynamic_kind *kind, struct trace_error *error)
{
	int err = 0;

	arrivals = end;
	trace_for_each(dynamic, trace_dynamics) {
		if (!err && is_of(dynamic, kind))
			err = mark_leaving(dynamic, error);
	}
	return finish(err, error);
}

/* A line of the file can be written back as a removal. */
int trace_dynamic_run(const struct trace_dynamic_kind *only, struct trace_span line,
		      struct trace_error *error)
{
	struct trace_span system = { 0 }, name;

	if (trace_take(&line, "-:")) {
		line = trace_take_item(&line, ';');
		trace_take_word(&line, &name);
		trace_take_until(&name, '/', &system);
		if (trace_span_empty(name) && trace_span_empty(system))
			return trace_refuse(error, name.at, "Expected the name of an event");
		return trace_dynamic_remove(only, system, name, trace_trim(line), error);
	}
	trace_for_each(kind, kinds) {
		for (const char *letter = kind->letters; *letter; letter++) {
			if (*letter == *line.at && (!only || kind == only))
				return kind->create(line, error);
		}
	}
	return trace_refuse(error, NULL, "No such kind of event; see README");
}

static int run_line(struct trace_span line, struct trace_error *error)
{
	return trace_dynamic_run(NULL, line, error);
}

int trace_dynamic_write(struct trace_span text, struct trace_error *error)
{
	return trace_dynamic_request(text, run_line, error);
}

void trace_dynamic_show(struct trace_text *text)
{
	trace_for_each(dynamic, trace_dynamics)
		dynamic->kind->show(text, dynamic);
}
