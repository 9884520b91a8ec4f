/* The `hist` trigger's commands: creating, changing and removing histograms. */
#include "../render.h"
#include "hist.h"
#include <trace/snapshot.h>

#define WHERE_SIZE 160

static const struct trace_trigger_type late_trigger;

static void remove_hist(struct hist *hist);

static void free_hist(struct hist *hist)
{
	for (struct hist_term *term = hist->newest_term, *older; term; term = older) {
		older = term->older;
		trace_port_free(term);
	}
	trace_port_free(hist->identity);
	trace_port_free(hist->command);
	trace_port_free(hist);
}

static bool is_linked(const struct hist *hist)
{
	hist_for_each(other, hist->trigger.binding) {
		if (other == hist)
			return true;
	}
	return false;
}

/* Drops a reader of the owner's variables. An implicit one reads none, so this recurses once. */
static void stop_reading(struct hist *owner)
{
	if (--owner->readers)
		return;
	if (owner->destroyed)
		free_hist(owner);
	else if (owner->implicit && is_linked(owner))
		remove_hist(owner);
}

/* Also accepts a histogram that was only partly built. */
static void destroy(struct trace_trigger *trigger)
{
	struct hist *hist = hist_of(trigger);

	for (unsigned i = 0; i < hist->reference_count; i++)
		stop_reading(hist->references[i].owner);
	hist_release_actions(hist);
	hist_close_store(hist);
	trace_filter_free(trigger->filter);
	hist->destroyed = true;
	if (!hist->readers)
		free_hist(hist);
}

static void remove_hist(struct hist *hist)
{
	trace_trigger_unlink(&hist->trigger);
	destroy(&hist->trigger);
}

static const char *filter_text(const struct hist *hist)
{
	return hist->trigger.filter ? trace_filter_text(hist->trigger.filter) : "";
}

static struct hist *find_same(const struct hist *wanted)
{
	hist_for_each(hist, wanted->trigger.binding) {
		if (!trace_strcmp(hist->identity, wanted->identity) &&
		    trace_spans_equal(trace_trim(trace_span_of(filter_text(hist))),
				      trace_trim(trace_span_of(filter_text(wanted)))))
			return hist;
	}
	return NULL;
}

/* A snapshot must hold the record that caused it, so such a histogram fires after it is stored. */
static int prepare_snapshot(struct hist *hist)
{
	for (unsigned i = 0; i < hist->action_count; i++) {
		if (hist->actions[i].kind == HIST_SNAPSHOT) {
			int err = trace_snapshot_hold(hist->trigger.binding->instance);

			hist->holds_snapshot = !err;
			hist->trigger.type = &late_trigger;
			return err;
		}
	}
	return 0;
}

static int add(struct hist *hist, const struct hist_request *request, struct trace_error *error)
{
	int err;

	if (request->resume || request->clear)
		return trace_fail(error, TRACE_ENOENT, NULL,
				  "Can't clear or continue a nonexistent hist trigger");
	err = hist_bind_variables(hist, error);
	if (!err)
		err = hist_bind_actions(hist, error);
	if (!err)
		err = hist_open_store(hist, error);
	if (!err)
		err = prepare_snapshot(hist);
	if (err)
		return err;
	hist->paused = request->pause;
	return trace_trigger_link(&hist->trigger);
}

static int change(struct hist *hist, const struct hist_request *request, struct trace_error *error)
{
	if (request->pause || request->resume) {
		trace_store(hist->paused, request->pause);
		trace_port_wait_for_probes();
		return 0;
	}
	if (request->clear)
		return hist_clear(hist);
	if (hist->variable_count)
		return trace_refuse(error, NULL, "Variable already defined");
	return trace_fail(error, TRACE_EEXIST, NULL, "Hist trigger already exists");
}

static int withdraw(struct hist *hist, struct trace_error *error)
{
	if (hist->readers)
		return trace_fail(error, TRACE_EBUSY, NULL,
				  "Another histogram reads its variables; remove that one first");
	remove_hist(hist);
	return 0;
}

/* Where " if" begins, or else the end. */
static const char *find_filter(struct trace_span text)
{
	struct trace_span word;
	const char *end = text.at;

	while (trace_take_word(&text, &word) && !trace_span_is(word, "if"))
		end = word.end;
	return end;
}

/* Causes that arise from the histogram's copy of the command must point into the original. */
static int locate(int err, const struct hist *hist, const struct trace_trigger_command *command)
{
	static char where[WHERE_SIZE]; /* control: it is logged before the next command */
	const struct trace_event *event = command->binding->event;
	struct trace_error *error = command->error;

	if (!err || !error->cause)
		return err;
	trace_snprintf(where, sizeof(where), "hist:%s:%s", event->system, event->name);
	error->where = where;
	error->command = command->line;
	if (error->at) {
		size_t offset = (uintptr_t)error->at - (uintptr_t)hist->command;

		error->at = offset <= trace_span_length(command->rest) ? command->rest.at + offset
								       : NULL;
	}
	return err;
}

static int parse(struct hist *hist, const struct trace_trigger_command *command,
		 struct hist_request *request)
{
	struct trace_span clauses = { command->rest.at, find_filter(command->rest) }, copy;
	int err;

	hist->command = trace_span_copy(clauses);
	if (!hist->command)
		return -TRACE_ENOMEM;
	copy = (struct trace_span){ hist->command, hist->command + trace_span_length(clauses) };
	err = locate(hist_parse(hist, copy, request, command->error), hist, command);
	if (err)
		return err;
	hist->identity = trace_render(hist_show_identity, hist);
	if (!hist->identity)
		return -TRACE_ENOMEM;
	return trace_trigger_compile_filter(&hist->trigger,
					    (struct trace_span){ clauses.end, command->rest.end },
					    command->error);
}

static int run_command(const struct trace_trigger_command *command)
{
	struct hist *hist = trace_port_alloc(sizeof(*hist)), *same;
	struct hist_request request = { 0 };
	int err;

	if (!hist)
		return -TRACE_ENOMEM;
	hist->trigger.type = command->type;
	hist->trigger.binding = command->binding;
	err = parse(hist, command, &request);
	if (!err) {
		same = find_same(hist);
		if (command->remove)
			err = same ? withdraw(same, command->error) : 0;
		else if (same)
			err = change(same, &request, command->error);
		else
			err = add(hist, &request, command->error);
		locate(err, hist, command);
	}
	if (!is_linked(hist))
		destroy(&hist->trigger);
	return err;
}

static bool is_read_by_another_event(const struct trace_binding *binding)
{
	unsigned readers = 0, own = 0;

	hist_for_each(hist, binding) {
		readers += hist->readers;
		for (unsigned i = 0; i < hist->reference_count; i++)
			own += hist->references[i].owner->trigger.binding == binding;
	}
	return readers > own;
}

/* Removes all or none. A reader is newer than what it reads, so the newest goes first. */
static void truncate(struct trace_binding *binding)
{
	if (is_read_by_another_event(binding))
		return;
	for (;;) {
		struct hist *newest = NULL;

		hist_for_each(hist, binding)
			newest = hist;
		if (!newest)
			return;
		remove_hist(newest);
	}
}

void trace_hist_pause_all(struct trace_binding *binding, bool paused)
{
	hist_for_each(hist, binding)
		trace_store(hist->paused, paused);
}

#define HIST_TRIGGER(late)                                                                         \
	{                                                                                          \
		.name = "hist", .command = run_command, .fire = hist_fire, .after_record = (late), \
		.show = hist_show_trigger, .destroy = destroy, .truncate = truncate,               \
		.is_needed = is_read_by_another_event                                              \
	}

const struct trace_trigger_type trace_hist_trigger = HIST_TRIGGER(false);
static const struct trace_trigger_type late_trigger = HIST_TRIGGER(true);
