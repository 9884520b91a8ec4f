/* FUNCTION:COMMAND[:COUNT]: what else is done when a function is entered. All are one client. */
#include "../binding_internal.h"
#include "../buffer_internal.h"
#include "../trigger/count.h"
#include "internal.h"
#include <trace/snapshot.h>
#include <trace/stack.h>

enum action {
	TRACEOFF,
	TRACEON,
	DISABLE_EVENT,
	ENABLE_EVENT,
	STACKTRACE,
	SNAPSHOT,
	ACTIONS
};

static const char *const names[ACTIONS] = {
	[TRACEOFF] = "traceoff",	   [TRACEON] = "traceon",
	[DISABLE_EVENT] = "disable_event", [ENABLE_EVENT] = "enable_event",
	[STACKTRACE] = "stacktrace",	   [SNAPSHOT] = "snapshot",
};

/* Immutable once it is listed, but that functions leave its set. */
struct command {
	enum action action;
	struct trace_instance *instance;
	struct trace_binding *target; /* the event that it switches, if any */
	struct ftrace_set *set;
	unsigned long *left;  /* atomic: a count for each function of the set; NULL if unlimited */
	bool removes;	      /* it only names those that are to go */
	struct command *next; /* write: control; read: probe context */
};

static struct command *commands;
static struct command *gathered, **gathered_end = &gathered; /* control: by the write under way */

/* Whether acting now would change anything; if not, no count is used. */
static TRACE_NOTRACE bool is_due(const struct command *command)
{
	bool off = trace_load(command->instance->buffers[0].flags) & TRACE_BUFFER_OFF;

	if (command->target)
		return trace_load(command->target->enabled) != (command->action == ENABLE_EVENT);
	if (command->action == SNAPSHOT)
		return trace_acquire(command->instance->snapshot_ready);
	return off == (command->action == TRACEON);
}

/* Returns false if another CPU has got there first. */
static TRACE_NOTRACE bool act(const struct command *command)
{
	unsigned before = command->action == DISABLE_EVENT;

	if (command->target)
		return trace_swap(command->target->enabled, before, !before);
	if (command->action == STACKTRACE)
		trace_record_stack(command->instance);
	else if (command->action == SNAPSHOT)
		trace_snapshot_swap(command->instance, TRACE_ALL_CPUS);
	else
		return trace_set_recording(command->instance, command->action == TRACEON);
	return true;
}

static TRACE_NOTRACE void enter(uintptr_t entry, uintptr_t *slot, struct ftrace_client *client)
{
	(void)slot;
	(void)client;
	for (const struct command *each = trace_acquire(commands); each;
	     each = trace_acquire(each->next)) {
		const uintptr_t *found = ftrace_set_find(each->set, entry);

		if (!found || !is_due(each))
			continue;
		if (!each->left)
			act(each);
		else if (trace_take_one(&each->left[found - each->set->entries]) && !act(each))
			trace_add(each->left[found - each->set->entries], 1);
	}
}

static bool wants(const struct ftrace_client *client, uintptr_t entry)
{
	(void)client;
	trace_for_each(command, commands) {
		if (ftrace_set_find(command->set, entry))
			return true;
	}
	return false;
}

static struct ftrace_client client = { .enter = enter, .wants = wants };

static void command_free(struct command *command)
{
	ftrace_set_free(command->set);
	trace_port_free(command->left);
	trace_port_free(command);
}

/* Gets what the action needs, apart from a snapshot. */
static int hold(const struct command *command)
{
	int err = client.serial ? 0 : ftrace_prepare(&client);

	if (!err && command->target)
		err = trace_event_keep_format(command->target->event)
			      ?: trace_binding_hold(command->target);
	return err;
}

static void put_and_free(struct command *command)
{
	if (!command->removes && command->target)
		trace_binding_put(command->target);
	command_free(command);
}

/* COMMAND[:SYSTEM:EVENT][:COUNT], where the count may be spelt as the listing has it. */
static int parse(struct command *command, struct trace_span text, uint64_t *count,
		 struct trace_error *error)
{
	struct trace_span name = trace_take_item(&text, ':');

	while (command->action < ACTIONS && !trace_span_is(name, names[command->action]))
		command->action++;
	if (command->action == ACTIONS)
		return trace_refuse(error, name.at, "No such command; see README");
	if (command->action == ENABLE_EVENT || command->action == DISABLE_EVENT) {
		struct trace_span system = trace_take_item(&text, ':');
		struct trace_event *event = trace_event_find(system, trace_take_item(&text, ':'));

		if (!event || !event->tracepoint)
			return trace_refuse(error, system.at,
					    "No such event; see available_events");
		command->target = trace_binding_of(command->instance, event);
	}
	if (trace_span_empty(text) || trace_span_is(text, "unlimited"))
		return 0;
	trace_take(&text, "count=");
	if (trace_parse_number(text, 0, count, error))
		return trace_refuse(error, text.at, "Expected a count");
	return 0;
}

static int fill(struct command *command, const struct ftrace_pattern *pattern,
		struct trace_span text, struct trace_error *error)
{
	uint64_t count = UINT64_MAX;
	int err = parse(command, text, &count, error);

	ftrace_mark_set(NULL);
	if (!err && !ftrace_mark(pattern, true))
		err = trace_refuse(error, pattern->name.at, FTRACE_NO_MATCH);
	err = err ?: ftrace_set_create(&command->set);
	if (err || command->removes)
		return err;
	if (count != UINT64_MAX) {
		command->left = trace_port_alloc(command->set->count * sizeof(*command->left));
		if (!command->left)
			return -TRACE_ENOMEM;
		for (size_t i = 0; i < command->set->count; i++)
			command->left[i] = (unsigned long)count;
	}
	return hold(command);
}

int ftrace_command_gather(struct trace_instance *instance, const struct ftrace_pattern *pattern,
			  bool remove, struct trace_span text, struct trace_error *error)
{
	struct command *command = trace_port_alloc(sizeof(*command));
	int err;

	if (!command)
		return -TRACE_ENOMEM;
	*command = (struct command){ .instance = instance, .removes = remove };
	err = fill(command, pattern, text, error);
	if (err) {
		command_free(command);
		return err;
	}
	*gathered_end = command;
	gathered_end = &command->next;
	return 0;
}

static void take_out(const struct command *removal)
{
	trace_for_each(command, commands) {
		if (command->instance != removal->instance || command->action != removal->action ||
		    command->target != removal->target)
			continue;
		for (size_t i = 0; i < removal->set->count; i++)
			ftrace_set_drop(command->set, removal->set->entries[i]);
	}
}

static bool is_spent(const struct command *command)
{
	for (size_t i = 0; i < command->set->count; i++) {
		if (!command->set->gone[i])
			return false;
	}
	return true;
}

void ftrace_commands_release(const struct trace_instance *instance)
{
	for (struct command **link = &commands, *command; (command = *link);) {
		if (command->instance != instance && !is_spent(command)) {
			link = &command->next;
			continue;
		}
		trace_publish(*link, command->next);
		trace_port_wait_for_probes();
		if (command->action == SNAPSHOT)
			trace_snapshot_put(command->instance);
		put_and_free(command);
	}
	if (client.serial)
		(commands ? ftrace_start : ftrace_stop)(&client);
}

int ftrace_commands_finish(int err)
{
	struct command **end = &commands;

	/* Last, since a snapshot stays allocated. They share it, so only the first can fail. */
	trace_for_each(command, gathered) {
		if (!err && !command->removes && command->action == SNAPSHOT)
			err = trace_snapshot_hold(command->instance);
	}
	while (*end)
		end = &(*end)->next;
	for (struct command *command; (command = gathered);) {
		gathered = command->next;
		command->next = NULL;
		if (!err && command->removes)
			take_out(command);
		if (err || command->removes) {
			put_and_free(command);
		} else {
			trace_publish(*end, command);
			end = &command->next;
		}
	}
	gathered_end = &gathered;
	ftrace_commands_release(NULL);
	return err;
}

void ftrace_commands_show(struct trace_text *text, const struct trace_instance *instance)
{
	trace_for_each(command, commands) {
		for (size_t i = 0; command->instance == instance && i < command->set->count; i++) {
			struct ftrace_table *table;
			struct ftrace_function *function =
				ftrace_find(command->set->entries[i], &table);

			if (command->set->gone[i])
				continue;
			ftrace_show_function(text, table, function);
			trace_printf(text, ":%s", names[command->action]);
			if (command->target)
				trace_printf(text, ":%s:%s", command->target->event->system,
					     command->target->event->name);
			if (command->left)
				trace_printf(text, ":count=%lu\n", trace_load(command->left[i]));
			else
				trace_puts(text, ":unlimited\n");
		}
	}
}
