/* Choosing events by name, as `set_event` and the `enable` files do. */
#include <trace/enable.h>

static bool part_matches(struct trace_span part, const char *name)
{
	return trace_span_empty(part) || trace_span_is(part, "*") || trace_span_is(part, name);
}

static bool selects(struct trace_span pattern, const struct trace_event *event)
{
	struct trace_span system;

	if (event->flags & TRACE_EVENT_INTERNAL)
		return false;
	if (trace_take_until(&pattern, ':', &system))
		return part_matches(system, event->system) && part_matches(pattern, event->name);
	return trace_span_is(pattern, event->name) || trace_span_is(pattern, event->system);
}

static int add_pattern(struct trace_change *change, struct trace_instance *instance,
		       struct trace_span pattern, struct trace_error *error)
{
	bool on = !trace_take(&pattern, "!");
	struct trace_span name = pattern, system = trace_take_item(&name, ':');
	struct trace_event *named = trace_event_find(system, name);
	bool found = false;

	/* A whole name needs no pass over every event. */
	for (struct trace_event *event = named ?: trace_events; event;
	     event = named ? NULL : event->next) {
		if (selects(pattern, event)) {
			trace_change_add(change, trace_binding_of(instance, event), on);
			found = true;
		}
	}
	return found ? 0
		     : trace_refuse(error, pattern.at,
				    "No such event or system; see available_events");
}

int trace_enable_patterns(struct trace_instance *instance, struct trace_span patterns,
			  struct trace_error *error)
{
	struct trace_change change = { NULL };
	struct trace_span pattern;
	int err = 0;

	while (!err && trace_take_word(&patterns, &pattern))
		err = add_pattern(&change, instance, pattern, error);
	return trace_change_finish(&change, err);
}

static bool in_system(const struct trace_event *event, const char *system)
{
	return !(event->flags & TRACE_EVENT_INTERNAL) &&
	       (!system || !trace_strcmp(event->system, system));
}

int trace_enable_system(struct trace_instance *instance, const char *system, bool on)
{
	struct trace_change change = { NULL };

	trace_for_each(event, trace_events) {
		if (in_system(event, system))
			trace_change_add(&change, trace_binding_of(instance, event), on);
	}
	return trace_change_finish(&change, system && !change.first ? -TRACE_ENOENT : 0);
}

int trace_enable_event(struct trace_binding *binding, bool on)
{
	struct trace_change change = { NULL };

	if (!binding)
		return -TRACE_ENOENT;
	trace_change_add(&change, binding, on);
	return trace_change_finish(&change, 0);
}

char trace_system_state(const struct trace_instance *instance, const char *system)
{
	bool any_on = false, any_off = false;

	trace_for_each(event, trace_events) {
		if (!in_system(event, system))
			continue;
		if (trace_binding_of(instance, event)->attached)
			any_on = true;
		else
			any_off = true;
	}
	return any_on && any_off ? 'X' : any_on ? '1' : '0';
}

void trace_show_events(struct trace_text *text, const struct trace_instance *enabled_in)
{
	trace_for_each(event, trace_events) {
		if (in_system(event, NULL) &&
		    (!enabled_in || trace_binding_of(enabled_in, event)->attached))
			trace_printf(text, "%s:%s\n", event->system, event->name);
	}
}
