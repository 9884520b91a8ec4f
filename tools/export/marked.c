/* Puts markers on a timeline. */
#include "tasks.h"
#include "timeline.h"

#include <inttypes.h>

/* Without the leading zeros that JSON forbids. The digits are kept, so nothing is rounded. */
static void append_json_number(GString *to, const char *text)
{
	const char *digits = text + (*text == '-');

	while (digits[0] == '0' && g_ascii_isdigit(digits[1]))
		digits++;
	if (*text == '-' && !equal(digits, "0"))
		append(to, "-");
	append(to, digits);
}

/* Its 20 digits may not fit in 64 bits, so the low 32 are kept apart. */
static void add_cookie(GString *arguments, const char *text)
{
	uint64_t high = 0, low = 0;

	for (const char *digit = text + (*text == '-'); *digit; digit++) {
		low = low * 10 + (*digit - '0');
		high = high * 10 + (low >> 32);
		low &= UINT32_MAX;
	}
	append(arguments, "\"cookie\":");
	if (high < EXACT_IN_JSON >> 32)
		append_json_number(arguments, text);
	else
		g_string_append_printf(arguments, "\"%s0x%" PRIx64 "%08" PRIx64 "\"",
				       *text == '-' ? "-" : "", high, low);
	append(arguments, "\n");
}

static void finish(struct timeline *timeline, struct waiter *waiter, const char *more)
{
	json_process_slice(waiter->owner, &waiter->slice, timeline->now, more);
	waiter_free(waiter);
}

static void add_overlapping(struct timeline *timeline, const struct marker *marker, int64_t pid,
			    const struct slice *new)
{
	static GString *key;
	struct waiting *unfinished = &timeline->unfinished;

	append_decimal(text_reset(&key), pid, true);
	append(key, marker->track ? " track " : " name ");
	append(key, marker->track ?: marker->name);
	append(key, "|");
	append(key, marker->value);

	struct waiter *begun = waiting_take(unfinished, key->str);

	if (marker->form == 'S' || marker->form == 'G') {
		if (!begun && unfinished->count == MAX_WAITING)
			begun = waiting_take_oldest(unfinished);
		if (begun)
			finish(timeline, begun, END_MISSING);
		waiting_put(unfinished, key->str, pid, new);
	} else if (begun) {
		finish(timeline, begun, "");
	} else {
		json_process_slice(pid, new, timeline->now, START_MISSING);
	}
}

static void add_to_process(struct timeline *timeline, const struct marker *marker)
{
	static GString *arguments, *number;
	int process = tasks_process_id(timeline->tasks, marker->pid);
	int64_t pid = timeline->base + process;

	timeline_show_process(timeline, process);
	if (marker->form == 'C') {
		append_json_number(text_reset(&number), marker->value);
		json_counter(pid, marker->name, timeline->now, number->str);
		return;
	}
	text_reset(&arguments);
	if (marker->track)
		arguments_add_text(arguments, "track", marker->track);
	if (marker->value)
		add_cookie(arguments, marker->value);

	struct slice new = { "marker", marker->name, arguments->str, timeline->now };

	if (marker->value)
		add_overlapping(timeline, marker, pid, &new);
	else
		json_process_instant(pid, &new);
}

void timeline_add_marker(struct timeline *timeline, const char *text, struct thread *thread)
{
	struct marker marker = marker_parse(text);
	struct slice new = { "marker", marker.name, "", timeline->now };

	if (marker.form == 'I')
		track_instant(&thread->track, &new);
	else if (marker.form == 'B')
		track_begin(&thread->spans, &new);
	else if (marker.form == 'E' && thread->spans.depth)
		track_end(&thread->spans, timeline->now, "");
	else if (marker.form == 'E')
		track_add(&thread->spans, &new, timeline->now, START_MISSING);
	else
		add_to_process(timeline, &marker);
}

void timeline_finish_markers(struct timeline *timeline)
{
	while (timeline->unfinished.count)
		finish(timeline, waiting_take_oldest(&timeline->unfinished), END_MISSING);
}
