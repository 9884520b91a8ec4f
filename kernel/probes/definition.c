/*
 * The lines that define probe events, and that list them:
 *
 *	LETTER[MAXACTIVE][:[GROUP/][EVENT]] PLACE[%return] [ARGUMENT]... [if FILTER]
 *
 * A line with the name of an event that exists gives it one more place.
 */
#include "probe.h"
#include <kernel/init.h>
#include <kernel/printk.h>
#include <kernel/slab.h>
#include <kernel/string.h>
#include <trace/enable.h>
#include <trace/filter.h>

#define MAX_ACTIVE_MAX 4096

static struct trace_dynamic_kind fprobe_kind, eprobe_kind;

static const struct {
	const char *group, *where;
	const struct trace_dynamic_kind *kind;
	char letter;
} kinds[] = {
	[PROBE_KPROBE] = { "kprobes", "trace_kprobe", &kprobe_kind, 'p' },
	[PROBE_FPROBE] = { "fprobes", "trace_fprobe", &fprobe_kind, 'f' },
	[PROBE_TRACEPOINT] = { "tracepoints", "trace_fprobe", &fprobe_kind, 't' },
	[PROBE_EVENT] = { "eprobes", "event_probe", &eprobe_kind, 'e' },
	[PROBE_USER] = { "uprobes", "trace_uprobe", &uprobe_kind, 'p' },
};

static bool places_changed; /* control: the request under way has marked some */

struct definition {
	struct probe_place *place;
	struct trace_span arguments;
	char system[PROBE_NAME_SIZE], name[PROBE_NAME_SIZE];
};

static int keep_name(char *kept, struct trace_span name, const char *cause,
		     struct trace_error *error)
{
	if (trace_span_length(name) >= PROBE_NAME_SIZE)
		return trace_refuse(error, name.at, "A name has at most 63 characters");
	if (!trace_span_is_name(name) || trace_is_digit(*name.at))
		return trace_refuse(error, name.at, cause);
	snprintf(kept, PROBE_NAME_SIZE, "%.*s", (int)trace_span_length(name), name.at);
	return 0;
}

static int parse_names(struct definition *definition, struct trace_span name,
		       struct trace_error *error)
{
	struct trace_span system;

	if (trace_take_until(&name, '/', &system) || trace_take_until(&name, '.', &system)) {
		int err =
			keep_name(definition->system, system,
				  "Group name must follow the same rules as C identifiers", error);

		if (err || trace_span_empty(name))
			return err;
	}
	return keep_name(definition->name, name,
			 "Event name must follow the same rules as C identifiers", error);
}

/* The first word, after its letter. */
static int parse_head(struct definition *definition, struct trace_span head,
		      struct trace_error *error)
{
	struct trace_span digits = head;
	bool named = trace_take_until(&head, ':', &digits);
	u64 number = 0;

	if (!trace_span_empty(digits) &&
	    (!definition->place->at_return || trace_parse_number(digits, 0, &number, error) ||
	     number > MAX_ACTIVE_MAX))
		return trace_refuse(error, digits.at,
				    "Only a return probe takes a number here, of at most 4096");
	definition->place->max_active = number;
	for (char *at = definition->name; *at; at++)
		*at = trace_is_name_character(*at) ? *at : '_';
	return named ? parse_names(definition, head, error) : 0;
}

static int parse_arguments(struct probe_place *place, struct trace_span text,
			   struct trace_error *error)
{
	struct trace_span word;
	int err = 0;

	while (!err && trace_take_word(&text, &word)) {
		if (place->kind == PROBE_EVENT && trace_span_is(word, "if")) {
			if (trace_span_empty(text))
				return trace_refuse(error, text.at + 1, "Expected a filter");
			return trace_filter_compile(place->record.tap.event, trace_trim(text),
						    &place->record.filter, error);
		}
		err = fetch_parse(place, word, error);
	}
	return err;
}

static int parse(struct definition *definition, struct trace_span head, struct trace_span target,
		 struct trace_error *error)
{
	struct probe_place *place = definition->place;
	struct trace_span suffix = target;
	int err;

	place->at_return = *head.at++ == 'r';
	if (place->kind <= PROBE_FPROBE && trace_take_until(&suffix, '%', &target)) {
		if (!trace_span_is(suffix, "return"))
			return trace_refuse(error, target.end, "Invalid probed address suffix");
		place->at_return = true;
	}
	snprintf(definition->system, PROBE_NAME_SIZE, "%s", kinds[place->kind].group);
	err = place_locate(place, target, definition->name, error);
	if (err == -ENOENT && place->kind <= PROBE_FPROBE)
		return -EINVAL; /* as on Linux, whose PMU keeps ENOENT */
	if (err ==
	    -EILSEQ) { /* inside an instruction, which Linux reports after any bad argument */
		place->function.moment = AT_INSTRUCTION;
		return parse_arguments(place, definition->arguments, error) ?: err;
	}
	return err ?: parse_head(definition, head, error) ?: parse_arguments(place, definition->arguments, error);
}

static bool same_field(const struct fetch *a, const struct fetch *b)
{
	return !strcmp(a->name, b->name) && a->type == b->type && a->count == b->count;
}

static bool same_place(const struct probe_place *a, const struct probe_place *b)
{
	for (unsigned i = 0; i < a->count; i++) {
		if (strcmp(a->fetches[i].text, b->fetches[i].text) != 0)
			return false;
	}
	return !strcmp(a->target, b->target);
}

static int add_place(struct probe_event *event, const struct definition *definition,
		     struct trace_error *error)
{
	struct probe_place *place = definition->place, *first = event->places, **link;
	struct trace_span rest = definition->arguments, word;
	int err;

	if (first->kind != place->kind || first->at_return != place->at_return)
		return trace_fail(error, EEXIST, NULL,
				  "Probe type is different from existing probe");
	for (unsigned i = 0; i < max(first->count, place->count); i++) {
		trace_take_word(&rest, &word);
		if (i == min(first->count, place->count) ||
		    !same_field(&first->fetches[i], &place->fetches[i]))
			return trace_fail(error, EEXIST, word.at,
					  "Argument type or name is different from existing probe");
	}
	for (link = &event->places; *link; link = &(*link)->next) {
		if (!(*link)->leaving && same_place(*link, place))
			return trace_fail(error, EEXIST, NULL,
					  "There is already the exact same probe event");
	}
	place->event = event;
	place->arriving = places_changed = true;
	err = place_join(place);
	if (!err)
		*link = place;
	return err;
}

/* Takes the place, even if it fails. */
static int define(const struct definition *definition, struct trace_error *error)
{
	struct trace_dynamic *old = trace_dynamic_find(definition->system, definition->name);
	struct probe_place *place = definition->place;
	bool adds = old && old->tracepoint.source == &probe_source && place->kind != PROBE_EVENT;
	int err = adds ? add_place(probe_event_of(old), definition, error)
		       : probe_event_create(place, &place->event, error);

	if (err)
		place_free(place);
	if (err || adds)
		return err;
	memcpy(place->event->system, definition->system, PROBE_NAME_SIZE);
	memcpy(place->event->name, definition->name, PROBE_NAME_SIZE);
	place->event->places = place;
	return trace_dynamic_add(&place->event->dynamic, kinds[place->kind].kind, error);
}

static int create(struct trace_span line, struct trace_error *error)
{
	struct definition definition = { .arguments = line };
	struct trace_span head, target, word;
	const char *nul = memchr(line.at, 0, trace_span_length(line));
	size_t count = 0, kind = PROBE_EVENT;
	int err;

	while (kind != PROBE_KPROBE && kinds[kind].letter != *line.at)
		kind--;
	if (line_names_file(line))
		kind = PROBE_USER;
	error->where = kinds[kind].where;
	if (nul)
		return trace_refuse(error, nul, "A definition cannot hold a NUL");
	trace_take_word(&definition.arguments, &head);
	if (!trace_take_word(&definition.arguments, &target))
		return trace_refuse(error, line.end + 1, "Expected a place to probe");
	for (line = definition.arguments;
	     count < PROBE_ARGUMENTS_MAX && trace_take_word(&line, &word);)
		count += trace_span_is(word, FETCH_ALL_PARAMETERS) ? SIGNATURE_PARAMETERS_MAX : 1;
	definition.place = kzalloc(sizeof(struct probe_place) + count * sizeof(struct fetch));
	if (!definition.place)
		return -ENOMEM;
	definition.place->kind = kind;
	err = parse(&definition, head, target, error);
	if (!err)
		return define(&definition, error);
	place_free(definition.place);
	return err;
}

/* Whether a removal's words are the place's target and its first arguments. */
static bool is_described(const struct probe_place *place, struct trace_span text)
{
	struct trace_span word, name;

	trace_take_word(&text, &word);
	trace_take_suffix(&word, "%return");
	if (!trace_span_is(word, place->target))
		return false;
	for (unsigned i = 0; trace_take_word(&text, &word); i++) {
		if (i == place->count || !trace_take_until(&word, '=', &name) ||
		    !trace_span_is(name, place->fetches[i].name) ||
		    !trace_span_is(word, place->fetches[i].text))
			return false;
	}
	return true;
}

static int remove_places(struct trace_dynamic *dynamic, struct trace_span text,
			 struct trace_error *error)
{
	struct probe_event *event = probe_event_of(dynamic);
	int found = 0, left = 0;

	trace_for_each(place, event->places) {
		if (!place->leaving)
			*(is_described(place, text) ? &found : &left) += 1;
	}
	if (!found || !left)
		return found ? 0 : -ENOENT;
	if (dynamic->tracepoint.users)
		return trace_fail(error, EBUSY, NULL,
				  "An event cannot lose a place while it is in use");
	trace_for_each(place, event->places)
		place->leaving |= is_described(place, text);
	places_changed = true;
	return left;
}

static void finish(bool applied)
{
	for (struct trace_dynamic *each = trace_dynamics; places_changed && each;
	     each = each->next) {
		if (each->tracepoint.source != &probe_source)
			continue;
		for (struct probe_place **link = &probe_event_of(each)->places, *place;
		     (place = *link);) {
			if (applied ? place->leaving : place->arriving) {
				*link = place->next;
				place_leave(place);
				place_free(place);
			} else {
				place->arriving = place->leaving = false;
				link = &place->next;
			}
		}
	}
	places_changed = false;
	user_files_release();
}

static void event_free(struct trace_dynamic *dynamic)
{
	struct probe_event *event = probe_event_of(dynamic);

	for (struct probe_place *place; (place = event->places); place_free(place))
		event->places = place->next;
	kfree(event->strings);
	kfree(event);
}

static void show(struct trace_text *text, const struct trace_dynamic *dynamic)
{
	trace_for_each(place, probe_event_of(dynamic)->places) {
		bool is_r = place->at_return && kinds[place->kind].letter == 'p';

		trace_printf(text, "%c%.0u:%s/%s %s%s", is_r ? 'r' : kinds[place->kind].letter,
			     place->max_active, dynamic->event.system, dynamic->event.name,
			     place->target, place->at_return && !is_r ? "%return" : "");
		for (unsigned i = 0; i < place->count; i++)
			trace_printf(text, " %s=%s", place->fetches[i].name,
				     place->fetches[i].text);
		trace_putc(text, '\n');
	}
}

#define KIND .create = create, .show = show, .free = event_free, .finish = finish

struct trace_dynamic_kind kprobe_kind = { "pr", KIND, .remove_parts = remove_places };
struct trace_dynamic_kind uprobe_kind = { "pr", KIND, .remove_parts = remove_places,
					  .prepare = user_files_find };
static struct trace_dynamic_kind fprobe_kind = { "ft", KIND, .remove_parts = remove_places };
static struct trace_dynamic_kind eprobe_kind = { "e", KIND };

static int run_kprobe_line(struct trace_span line, struct trace_error *error)
{
	if (line_names_file(line))
		return trace_refuse(error, NULL, "A place in a file goes into uprobe_events");
	return trace_dynamic_run(&kprobe_kind, line, error);
}

static int run_uprobe_line(struct trace_span line, struct trace_error *error)
{
	if (*line.at != '-' && !line_names_file(line))
		return trace_refuse(error, NULL, "Expected p or r, and PATH:OFFSET with a slash");
	return trace_dynamic_run(&uprobe_kind, line, error);
}

int uprobe_events_write(struct trace_span text, struct trace_error *error)
{
	return trace_dynamic_request(text, run_uprobe_line, error);
}

int kprobe_events_write(struct trace_span text, struct trace_error *error)
{
	return trace_dynamic_request(text, run_kprobe_line, error);
}

/* kprobe_event= has definitions between semicolons, with commas for spaces. They are enabled. */
static void define_at_boot(char *list)
{
	struct trace_span rest = trace_span_of(list);

	for (char *at = list; (at = strchr(at, ','));)
		*at = ' ';
	while (!trace_span_empty(rest)) {
		struct trace_span line = trace_take_item(&rest, ';');
		struct trace_error error = { .cause = "Not enough memory" };

		if (kprobe_events_write(line, &error))
			pr_warn("kprobe_event=%.*s: %s", (int)trace_span_length(line), line.at,
				error.cause);
	}
	trace_for_each(dynamic, trace_dynamics) {
		if (trace_enable_event(trace_binding_of(trace_instances, &dynamic->event), true))
			pr_warn("kprobe_event=: cannot enable %s", dynamic->event.name);
	}
}

static int probes_init(void)
{
	char *list = kstrdup(cmdline_get("kprobe_event") ?: "");

	if (!list)
		return -ENOMEM;
	trace_port_lock();
	trace_dynamic_register(&kprobe_kind);
	trace_dynamic_register(&uprobe_kind);
	trace_dynamic_register(&fprobe_kind);
	trace_dynamic_register(&eprobe_kind);
	define_at_boot(list);
	trace_port_unlock();
	kfree(list);
	return 0;
}
initcall(probes_init);
