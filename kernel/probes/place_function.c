/* The places of kprobes and fprobes: in the code of the kernel or of a module. */
#include "probe.h"
#include <kernel/init.h>
#include <kernel/string.h>
#include <kernel/symbols.h>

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

/* It is looked up again, since its module may have been unloaded or reloaded. */
static int start(struct probe_place *place)
{
	return aim(place, trace_span_of(place->target)) ? -ENOENT
							: code_probe_attach(&place->function);
}

static void stop(struct probe_place *place)
{
	code_probe_detach(&place->function);
}

const struct place_ops function_places = { locate_function, start, stop, NULL };
