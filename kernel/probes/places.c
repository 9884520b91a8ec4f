/* Where a probe fires: at a function, at a tracepoint or on another event; and setting that up. */
#include "probe.h"
#include <kernel/init.h>
#include <kernel/slab.h>
#include <kernel/string.h>
#include <kernel/symbols.h>
#include <trace/filter.h>

#define TARGET_MAX 256

/* The entry of [MODULE:]NAME. Otherwise 0, and why. */
static uintptr_t find_function(struct trace_span name, const char **cause)
{
	struct trace_span module = { 0 };
	uintptr_t found = 0;

	trace_take_until(&name, ':', &module);
	ftrace_for_each(function, table) {
		if (!trace_span_is(name, ftrace_name(table, function)) ||
		    (module.at && !trace_span_is(module, table->module ?: "")))
			continue;
		if (found) {
			*cause =
				"Several functions have this name; give an address from available_filter_functions_addrs";
			return 0;
		}
		found = function->entry;
	}
	return found;
}

/* Sets the probe's address and moment from ADDRESS or FUNCTION[+OFFSET], or says why it cannot. */
static const char *aim(struct probe_place *place, struct trace_span target)
{
	const char *cause = "Invalid probed address or symbol";
	struct trace_error ignored = { 0 };
	struct trace_span name = target;
	struct trace_symbol symbol;
	u64 address, offset = 0;

	if (trace_take_until(&target, '+', &name) &&
	    (trace_parse_number(target, 0, &offset, &ignored) || offset > INT_MAX))
		return cause;
	/* perf probe gives every place as an offset from the start of the kernel. */
	if (trace_span_is(name, "_text"))
		address = (uintptr_t)_text;
	else if (trace_parse_number(name, 0, &address, &ignored))
		address = find_function(name, &cause);
	if (!address || !symbol_at(address + offset, &symbol) || !ftrace_find(symbol.start, NULL))
		return cause;
	place->function.entry = address + offset;
	place->function.moment = place->at_return ? AT_RETURN : AT_ENTRY;
	if (place->function.entry == symbol.start)
		return NULL;
	place->function.moment = AT_INSTRUCTION;
	if (place->at_return || place->kind == PROBE_FPROBE)
		return "Retprobe address must be an function entry";
	return symbol.module ? "In a module, only a function's entry can be probed"
			     : breakpoint_objection(symbol.start, place->function.entry);
}

static void on_function(struct code_probe *probe, uintptr_t entry, const struct pt_regs *regs)
{
	struct probe_place *place = container_of(probe, struct probe_place, function);

	probe_fire(place, &(struct probe_hit){ .place = place,
					       .data = regs,
					       .stack = regs->sp,
					       .addresses = { entry, regs->ip } });
}

static void on_tracepoint(const struct trace_raw_tap *tap, const u64 *arguments)
{
	struct probe_place *place = container_of(tap, struct probe_place, arguments);

	probe_fire(place, &(struct probe_hit){ .place = place,
					       .data = arguments,
					       .stack = (uintptr_t)arguments,
					       .addresses = { (uintptr_t)tap->tracepoint } });
}

static void on_record(const struct trace_binding *tap, const void *record, size_t size)
{
	struct probe_place *place = container_of(tap, struct probe_place, record.tap);

	if (!place->record.filter || trace_filter_match(place->record.filter, record, size))
		probe_fire(place,
			   &(struct probe_hit){ .place = place, .data = record, .size = size });
}

static int locate_function(struct probe_place *place, struct trace_span *target, char *name,
			   struct trace_error *error)
{
	const char *cause = aim(place, *target);
	struct trace_span rest = *target, function = trace_take_item(&rest, '+');
	int length = (int)trace_span_length(function);
	u64 offset = 0;

	if (cause)
		return trace_refuse(error, target->at,
				    place->kind == PROBE_FPROBE ? "Failed to register probe event"
								: cause);
	place->function.handler = on_function;
	if (trace_span_empty(rest) || trace_parse_number(rest, 0, &offset, error) || !offset)
		*target = function;
	if (place->kind == PROBE_FPROBE)
		snprintf(name, PROBE_NAME_SIZE, "%.*s__%s", length, function.at,
			 place->at_return ? "exit" : "entry");
	else
		snprintf(name, PROBE_NAME_SIZE,
			 trace_is_digit(*function.at) && !offset ? "%c_%.*s" : "%c_%.*s_%lu",
			 "pr"[place->at_return], length, function.at, offset);
	return 0;
}

static int locate_tracepoint(struct probe_place *place, struct trace_span target, char *name,
			     struct trace_error *error)
{
	struct tracepoint *tracepoint = trace_tappable_tracepoint(target);

	if (!tracepoint)
		return trace_refuse(error, target.at, "No such tracepoint");
	trace_raw_tap_init(&place->arguments, tracepoint, on_tracepoint);
	tracepoint->pins++;
	snprintf(name, PROBE_NAME_SIZE, "%s", tracepoint->name);
	return 0;
}

/* SYSTEM.EVENT or SYSTEM/EVENT. An event probe on another could nest without bound. */
static int locate_event(struct probe_place *place, struct trace_span target, char *name,
			struct trace_error *error)
{
	struct trace_span rest = target, system = { 0 };
	struct trace_dynamic *dynamic;
	struct trace_event *event;

	if (!trace_take_until(&rest, '/', &system))
		trace_take_until(&rest, '.', &system);
	if (trace_span_empty(system) || trace_span_empty(rest))
		return trace_refuse(error, target.at,
				    "This requires both group and event name to attach");
	event = trace_event_find(system, rest);
	dynamic = trace_dynamic_of(event);
	if (!event || !event->tracepoint || (dynamic && dynamic->leaving))
		return trace_fail(error, ENODEV, target.at, "Attached event does not exist");
	if (dynamic && *dynamic->kind->letters == 'e')
		return trace_refuse(error, target.at, "An event probe cannot attach to another");
	trace_tap_init(&place->record.tap, event, on_record);
	event->tracepoint->pins++;
	if (dynamic)
		dynamic->holds++;
	snprintf(name, PROBE_NAME_SIZE, "%s", event->name);
	return 0;
}

int place_locate(struct probe_place *place, struct trace_span target, char *name,
		 struct trace_error *error)
{
	int err;

	if (trace_span_length(target) > TARGET_MAX)
		return trace_refuse(error, target.at, "A place has at most 256 characters");
	if (place->kind == PROBE_EVENT)
		err = locate_event(place, target, name, error);
	else if (place->kind == PROBE_TRACEPOINT)
		err = locate_tracepoint(place, target, name, error);
	else
		err = locate_function(place, &target, name, error);
	if (err)
		return err;
	place->target = kstrndup(target.at, trace_span_length(target));
	if (place->target && strchr(place->target, '/'))
		*strchr(place->target, '/') = '.';
	return place->target ? 0 : -ENOMEM;
}

/* The tracepoint that it listens to, if it has one yet; and its probe there. */
static struct tracepoint *tracepoint_of(const struct probe_place *place)
{
	if (place->kind == PROBE_EVENT)
		return place->record.tap.event ? place->record.tap.event->tracepoint : NULL;
	return place->kind == PROBE_TRACEPOINT ? place->arguments.tracepoint : NULL;
}

static struct trace_probe *probe_of(struct probe_place *place)
{
	return place->kind == PROBE_EVENT ? &place->record.tap.probe : &place->arguments.probe;
}

void place_free(struct probe_place *place)
{
	if (tracepoint_of(place))
		tracepoint_of(place)->pins--;
	if (place->kind == PROBE_EVENT) {
		if (trace_dynamic_of(place->record.tap.event))
			trace_dynamic_of(place->record.tap.event)->holds--;
		trace_filter_free(place->record.filter);
	}
	kfree(place->target);
	kfree(place);
}

/* A function is looked up again, since its module may have been unloaded or reloaded. */
static int place_start(struct probe_place *place)
{
	struct tracepoint *tracepoint = tracepoint_of(place);
	int err;

	if (!tracepoint)
		return aim(place, trace_span_of(place->target))
			       ? -ENOENT
			       : code_probe_attach(&place->function);
	err = tracepoint_start(tracepoint);
	if (!err)
		tracepoint_attach(tracepoint, probe_of(place));
	return err;
}

static void stop_before(struct tracepoint *own, const struct probe_place *end)
{
	struct probe_event *event = container_of(own, struct probe_event, dynamic.tracepoint);

	for (struct probe_place *place = event->places; place != end; place = place->next) {
		struct tracepoint *tracepoint = tracepoint_of(place);

		if (tracepoint) {
			tracepoint_detach(tracepoint, probe_of(place));
			tracepoint_stop(tracepoint);
		} else {
			code_probe_detach(&place->function);
		}
	}
}

static int start(struct tracepoint *own)
{
	trace_for_each(place, container_of(own, struct probe_event, dynamic.tracepoint)->places) {
		int err = place_start(place);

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
