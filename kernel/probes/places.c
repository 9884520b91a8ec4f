/* What every kind of place goes through: it is found, started, stopped and freed. */
#include "probe.h"
#include <kernel/slab.h>
#include <kernel/string.h>

#define TARGET_MAX 256

static const struct place_ops *const ops[] = {
	[PROBE_KPROBE] = &function_places,
	[PROBE_FPROBE] = &function_places,
	[PROBE_TRACEPOINT] = &tracepoint_places,
	[PROBE_EVENT] = &event_places,
	[PROBE_USER] = &user_places,
};

int place_locate(struct probe_place *place, struct trace_span target, char *name,
		 struct trace_error *error)
{
	int err;

	if (place->kind != PROBE_USER && trace_span_length(target) > TARGET_MAX)
		return trace_refuse(error, target.at, "A place has at most 256 characters");
	err = ops[place->kind]->locate(place, &target, name, error);
	if (err || place->target)
		return err;
	place->target = kstrndup(target.at, trace_span_length(target));
	if (place->target && place->kind == PROBE_EVENT && strchr(place->target, '/'))
		*strchr(place->target, '/') = '.';
	return place->target ? 0 : -ENOMEM;
}

void place_free(struct probe_place *place)
{
	if (ops[place->kind]->release)
		ops[place->kind]->release(place);
	kfree(place->target);
	kfree(place);
}

static void apply(void)
{
	probe_source.apply();
	tracepoint_apply();
}

int place_join(struct probe_place *place)
{
	int err;

	if (!place->event->dynamic.tracepoint.users)
		return 0;
	err = ops[place->kind]->start(place);
	apply();
	return err;
}

void place_leave(struct probe_place *place)
{
	if (!place->event->dynamic.tracepoint.users)
		return;
	ops[place->kind]->stop(place);
	apply();
}

static void stop_before(struct tracepoint *own, const struct probe_place *end)
{
	struct probe_event *event = container_of(own, struct probe_event, dynamic.tracepoint);

	for (struct probe_place *place = event->places; place != end; place = place->next)
		ops[place->kind]->stop(place);
}

static int start(struct tracepoint *own)
{
	trace_for_each(place, container_of(own, struct probe_event, dynamic.tracepoint)->places) {
		int err = ops[place->kind]->start(place);

		if (err) {
			stop_before(own, place);
			trace_port_wait_for_probes(); /* since no apply need follow */
			return err;
		}
	}
	return 0;
}

static void stop(struct tracepoint *own)
{
	stop_before(own, NULL);
}

struct trace_source probe_source = { .start = start, .stop = stop, .apply = code_probes_apply };
