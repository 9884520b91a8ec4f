/*
 * The places of kprobes and fprobes: in the code of the kernel or of a module.
 *
 * A place in a module has an address only while that is loaded, and is looked up at each load. Its
 * probe is attached exactly while the place is started and has an address.
 */
#include "probe.h"
#include <kernel/init.h>
#include <kernel/module_hooks.h>
#include <kernel/printk.h>
#include <kernel/slab.h>
#include <kernel/string.h>
#include <kernel/symbols.h>

static LIST_HEAD(module_places); /* control */

struct target {
	struct trace_span base; /* [MODULE:]FUNCTION or an address */
	u64 offset;
};

static bool parse_target(struct trace_span text, struct target *target)
{
	*target = (struct target){ text, 0 };
	return !trace_take_until(&text, '+', &target->base) ||
	       (!trace_parse_number(text, 0, &target->offset, &(struct trace_error){ 0 }) &&
		target->offset <= INT_MAX);
}

/* Sets the probe's address and moment, or says why it cannot. */
static int aim(struct probe_place *place, const struct target *target, const char **cause)
{
	u64 address = (uintptr_t)_text; /* perf probe gives every place as an offset from there */
	struct code_probe aimed;
	int err = 0;

	if (!trace_span_is(target->base, "_text") &&
	    trace_parse_number(target->base, 0, &address, &(struct trace_error){ 0 }))
		err = function_named(target->base, &address);
	if (err) {
		*cause =
			err == -EADDRNOTAVAIL
				? "Several functions have this name; give an address from available_filter_functions_addrs"
				: BAD_ADDRESS;
		return err;
	}
	err = code_probe_aim(&aimed, address + target->offset, place->at_return, cause);
	if (err || (place->kind == PROBE_FPROBE && aimed.moment == AT_INSTRUCTION))
		return err ?: -EINVAL;
	place->function.entry = aimed.entry;
	place->function.moment = aimed.moment;
	return 0;
}

static bool is_loaded(struct trace_span module)
{
	trace_for_each(set, kernel_symbols.next) {
		if (trace_span_is(module, set->module))
			return true;
	}
	return false;
}

static int follow_module(struct probe_place *place, struct trace_span module)
{
	place->in_module.name = kstrndup(module.at, trace_span_length(module));
	if (!place->in_module.name)
		return -ENOMEM;
	list_add_tail(&place->in_module.link, &module_places);
	return 0;
}

/* The compiler adds suffixes such as .part.0 to a name. */
static bool could_be_symbol(struct trace_span text)
{
	struct trace_span part;

	while (trace_take_until(&text, '.', &part)) {
		if (!trace_span_is_name(part))
			return false;
	}
	return trace_span_is_name(text);
}

static int aim_or_wait(struct probe_place *place, const struct target *target, const char **cause)
{
	struct trace_span function = target->base, module;
	struct trace_symbol symbol;
	int err;

	if (trace_take_until(&function, ':', &module) && trace_span_is_name(module) &&
	    could_be_symbol(function) && !is_loaded(module)) {
		if (!target->offset || (!place->at_return && place->kind == PROBE_KPROBE))
			return follow_module(place, module);
		*cause = NOT_AN_ENTRY;
		return -EINVAL;
	}
	err = aim(place, target, cause);
	if (!err && symbol_at(place->function.entry, &symbol) && symbol.module)
		return follow_module(place, trace_span_of(symbol.module));
	return err;
}

static int locate(struct probe_place *place, struct trace_span *text, char *name,
		  struct trace_error *error)
{
	const char *cause = BAD_ADDRESS;
	struct target target;
	int err = parse_target(*text, &target) ? aim_or_wait(place, &target, &cause) : -EINVAL;
	int length = (int)trace_span_length(target.base);

	if (err == -ENOMEM)
		return err;
	if (err)
		return trace_fail(error, -err, text->at,
				  place->kind == PROBE_FPROBE ? "Failed to register probe event"
							      : cause);
	place->function.handler = probe_fire_function;
	if (!target.offset)
		*text = target.base;
	if (place->kind == PROBE_FPROBE)
		snprintf(name, PROBE_NAME_SIZE, "%s%.*s__%s", trace_is_digit(*text->at) ? "_" : "",
			 length, text->at, place->at_return ? "exit" : "entry");
	else
		snprintf(name, PROBE_NAME_SIZE,
			 trace_is_digit(*text->at) && !target.offset ? "%c_%.*s" : "%c_%.*s_%lu",
			 "pr"[place->at_return], length, text -> at, target.offset);
	return 0;
}

static int start(struct probe_place *place)
{
	int err = place->function.entry ? code_probe_attach(&place->function) : 0;

	place->in_module.started = !err;
	return err;
}

static void stop(struct probe_place *place)
{
	if (place->function.entry)
		code_probe_detach(&place->function);
	place->in_module.started = false;
}

static void release(struct probe_place *place)
{
	if (place->in_module.name)
		list_del(&place->in_module.link);
	kfree(place->in_module.name);
}

const struct place_ops function_places = { locate, start, stop, release };

static void module_loaded(const struct module_extent *module)
{
	struct probe_place *place;
	bool changed = false;

	list_for_each_entry(place, &module_places, in_module.link) {
		struct target target;
		const char *cause;
		int err;

		if (strcmp(place->in_module.name, module->name) != 0)
			continue;
		parse_target(trace_span_of(place->target), &target);
		err = aim(place, &target, &cause);
		if (!err && !lies_in(place->function.entry, module->memory, module->size))
			err = -ENOENT;
		if (!err && place->in_module.started)
			err = code_probe_attach(&place->function);
		if (err) {
			place->function.entry = 0;
			pr_warn("%s: cannot probe %s (error %d)", module->name, place->target, err);
		}
		changed |= place->in_module.started;
	}
	if (changed)
		code_probes_apply();
}

static void module_unloading(const struct module_extent *module)
{
	struct probe_place *place;
	bool changed = false;

	list_for_each_entry(place, &module_places, in_module.link) {
		if (!lies_in(place->function.entry, module->memory, module->size))
			continue;
		if (place->in_module.started)
			code_probe_detach(&place->function);
		changed |= place->in_module.started;
		place->in_module.gone_from = place->function.entry;
		trace_store(place->function.entry, 0);
	}
	if (changed)
		code_probes_apply();
}

TABLE_ENTRY(module_hooks) = { .loaded = module_loaded, .unloading = module_unloading };
