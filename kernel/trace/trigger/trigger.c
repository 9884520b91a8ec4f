/* An event's list of triggers, and the `trigger` file's commands. */
#include "trigger.h"
#include "../binding_internal.h"
#include <trace/hist.h>

static const struct trace_trigger_type *const types[] = {
	&trace_traceon_trigger.type,
	&trace_traceoff_trigger.type,
	&trace_snapshot_trigger.type,
	&trace_stacktrace_trigger.type,
	&trace_enable_event_trigger.type,
	&trace_disable_event_trigger.type,
#if TRACE_WITH_HISTOGRAMS
	&trace_enable_hist_trigger.type,
	&trace_disable_hist_trigger.type,
	&trace_hist_trigger,
#endif
};

TRACE_INLINE void fire(const struct trace_hit *hit, bool after_record)
{
	for (struct trace_trigger *trigger = trace_acquire(hit->binding->triggers); trigger;
	     trigger = trace_acquire(trigger->next)) {
		if (trigger->type->after_record == after_record &&
		    (!trigger->filter ||
		     trace_filter_match(trigger->filter, hit->record, hit->size)))
			trigger->type->fire(trigger, hit);
	}
}

void trace_triggers_fire(const struct trace_hit *hit, bool after_record)
{
	fire(hit, after_record);
}

/* `enabled` is read after the triggers, since one of them may have just changed it. */
void trace_triggers_record(const struct trace_binding *binding, const void *record, size_t size)
{
	struct trace_hit hit = { binding, record, size };

	fire(&hit, false);
	if (trace_load(hit.binding->enabled))
		trace_filter_store(hit.binding, hit.record, hit.size);
}

bool trace_triggers_any_late(const struct trace_binding *binding)
{
	trace_for_each(trigger, binding->triggers) {
		if (trigger->type->after_record)
			return true;
	}
	return false;
}

static struct trace_trigger **link_to(struct trace_binding *binding,
				      const struct trace_trigger *trigger)
{
	struct trace_trigger **link = &binding->triggers;

	while (*link != trigger)
		link = &(*link)->next;
	return link;
}

/* A hold fails only if the binding's probe is not attached, so then no CPU has seen the trigger. */
int trace_trigger_link(struct trace_trigger *trigger)
{
	struct trace_trigger **link = link_to(trigger->binding, NULL);
	int err;

	trigger->next = NULL;
	trace_publish(*link, trigger);
	err = trace_binding_hold(trigger->binding);
	if (err)
		*link = NULL;
	return err;
}

void trace_trigger_unlink(struct trace_trigger *trigger)
{
	trace_publish(*link_to(trigger->binding, trigger), trigger->next);
	trace_port_wait_for_probes();
	trace_binding_put(trigger->binding);
}

void trace_triggers_release(struct trace_instance *instance)
{
	struct trace_trigger *unlinked = NULL, *trigger;

	trace_for_each(event, trace_events) {
		while ((trigger = trace_binding_of(instance, event)->triggers)) {
			trace_trigger_unlink(trigger);
			trigger->next = unlinked;
			unlinked = trigger;
		}
	}
	while ((trigger = unlinked)) {
		unlinked = trigger->next;
		trigger->type->destroy(trigger);
	}
}

bool trace_triggers_need(const struct trace_binding *binding)
{
	unsigned own_holds = 0;

	trace_for_each(trigger, binding->triggers) {
		if (trigger->type->is_needed && trigger->type->is_needed(binding))
			return true;
		own_holds++;
	}
	return binding->holds > own_holds;
}

void trace_triggers_remove(struct trace_binding *binding)
{
	struct trace_trigger *trigger;

	while ((trigger = binding->triggers)) {
		trace_trigger_unlink(trigger);
		trigger->type->destroy(trigger);
	}
}

int trace_trigger_compile_filter(struct trace_trigger *trigger, struct trace_span text,
				 struct trace_error *error)
{
	struct trace_span word;

	if (!trace_take_word(&text, &word))
		return 0;
	if (!trace_span_is(word, "if"))
		return trace_refuse(error, word.at, "Expected 'if' and a filter");
	if (trace_span_empty(trace_trim(text)))
		return trace_refuse(error, word.end, "Expected a filter after 'if'");
	text.at++;
	return trace_filter_compile(trigger->binding->event, text, &trigger->filter, error);
}

void trace_trigger_show_filter(struct trace_text *text, const struct trace_trigger *trigger)
{
	if (trigger->filter)
		trace_printf(text, " if %s", trace_filter_text(trigger->filter));
}

static bool is_trigger(struct trace_span line)
{
	struct trace_span name;

	line = trace_trim(line);
	trace_take(&line, "!");
	name = trace_take_while(&line, trace_is_name_character);
	trace_skip_space(&line);
	for (size_t i = 0; i < TRACE_COUNT(types); i++) {
		if (trace_span_is(name, types[i]->name))
			return trace_span_empty(line) || *line.at == ':' || trace_take(&line, "if");
	}
	return false;
}

int trace_trigger_write(struct trace_binding *binding, struct trace_span text,
			struct trace_error *error)
{
	struct trace_trigger_command command = { .binding = binding, .error = error };
	struct trace_span name, others;

	if (!binding)
		return trace_fail(error, TRACE_ENOENT, NULL, "No such event");
	command.line = trace_trim(text);
	command.remove = trace_take(&command.line, "!");
	/* A removal would ignore a second line, and a histogram take its clauses for its own. */
	for (others = command.line; trace_take_until(&others, '\n', &name);) {
		struct trace_span rest = others;

		if (command.remove || is_trigger(trace_take_item(&rest, '\n')))
			return trace_refuse(error, others.at, "A write takes one trigger");
	}
	name = (struct trace_span){ command.line.at, command.line.at };
	while (name.end < command.line.end && *name.end != ':' && !trace_is_space(*name.end))
		name.end++;
	command.rest = (struct trace_span){ name.end, command.line.end };
	for (size_t i = 0; i < TRACE_COUNT(types); i++) {
		command.type = types[i];
		if (trace_span_is(name, command.type->name))
			return command.type->command(&command);
	}
	return trace_refuse(error, name.at, "No such trigger; an empty trigger file lists them");
}

void trace_trigger_truncate(struct trace_binding *binding)
{
	for (size_t i = 0; i < TRACE_COUNT(types); i++) {
		if (types[i]->truncate)
			types[i]->truncate(binding);
	}
}

void trace_trigger_show(struct trace_text *text, const struct trace_binding *binding)
{
	trace_for_each(trigger, binding->triggers)
		trigger->type->show(text, trigger);
	if (binding->triggers)
		return;
	trace_puts(text, "# Available triggers:\n#");
	for (size_t i = 0; i < TRACE_COUNT(types); i++)
		trace_printf(text, " %s", types[i]->name);
	trace_putc(text, '\n');
}
