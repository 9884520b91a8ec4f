/* Pairs the entries and exits of system calls and interrupts into a timeline's slices. */
#include "syscall_names.h"
#include "timeline.h"

/* The number in rt_sigreturn's exit, from the registers that it restored. */
#define RESTORED (-1)

/* Both may report one call, in either order. */
enum source {
	SYSCALLS = 1,
	RAW_SYSCALLS = 2
};

static const char syscall_kind[] = "syscall";

static guint hash_key(const void *pointer)
{
	const struct key *key = pointer;

	return g_direct_hash(key->kind) + key->number;
}

static gboolean same_key(const void *a, const void *b)
{
	return key_equal(a, b);
}

GHashTable *key_set_new(void)
{
	return g_hash_table_new(hash_key, same_key);
}

static void note_end(struct timeline *timeline, const struct key *key)
{
	if (!g_hash_table_contains(timeline->ends_seen, key))
		g_hash_table_add(timeline->ends_seen, g_memdup2(key, sizeof(*key)));
}

void timeline_abandon(struct timeline *timeline, struct track *track, int64_t last, int keep)
{
	while (track->depth > keep) {
		const struct open_slice *top = &track->open[track->depth - 1];
		bool lasts = !top->key.kind || (top->sources & timeline->ends_all) ||
			     g_hash_table_contains(timeline->ends_seen, &top->key);

		last = MAX(last, top->slice.start);
		track_end(track, lasts ? last : top->slice.start, END_MISSING);
	}
}

/* What one record says. */
struct syscall {
	struct slice slice;
	struct key key;
	enum source source;
	bool is_named; /* by its event */
};

static void enter_syscall(struct timeline *timeline, struct thread *thread, struct syscall *new)
{
	struct open_slice *call = thread->track.open; /* Calls do not nest. */

	thread->returned_by = 0;
	if (!thread->track.depth || !key_equal(&call->key, &new->key) ||
	    (call->sources & new->source)) {
		timeline_abandon(timeline, &thread->track, thread->last, 0);
		call = track_begin(&thread->track, &new->slice);
		call->key = new->key;
	} else if (new->is_named) {
		new->slice.start = call->slice.start;
		slice_free(&call->slice);
		call->slice = slice_copy(&new->slice);
	}
	call->sources |= new->source;
}

static void leave_syscall(struct timeline *timeline, struct thread *thread, struct syscall *new)
{
	const struct open_slice *call = thread->track.open;
	int64_t number = new->key.number, before = thread->returned_from;
	bool is_repeat = thread->returned_by && thread->returned_by != new->source &&
			 (number == before || number == RESTORED || before == RESTORED);

	if (new->is_named)
		note_end(timeline, &new->key);
	else
		timeline->ends_all |= new->source;
	thread->returned_from = number;
	thread->returned_by = new->source;
	if (thread->track.depth && (number == call->key.number || number == RESTORED)) {
		track_end(&thread->track, timeline->now, new->slice.arguments);
	} else if (is_repeat) {
		thread->returned_by = 0;
	} else {
		timeline_abandon(timeline, &thread->track, thread->last, 0);
		track_add(&thread->track, &new->slice, timeline->now, START_MISSING);
	}
}

static const char *after_prefix(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

bool timeline_add_syscall(struct timeline *timeline, const struct record *record,
			  struct thread *thread)
{
	const char *system = record->format->system, *event = record->format->name;
	bool is_raw = equal(system, "raw_syscalls");
	int64_t number;

	if (!is_raw && !equal(system, "syscalls"))
		return false;

	const char *entered = after_prefix(event, "sys_enter");
	const char *suffix = entered ?: after_prefix(event, "sys_exit");
	const struct field *field = record_number(record, "__syscall_nr", &number);

	field = field ?: record_number(record, "nr", &number);
	field = field ?: record_number(record, "id", &number);
	if (!field || !suffix || (*suffix && (*suffix != '_' || !suffix[1])))
		return false;

	const char *name = *suffix ? suffix + 1 : syscall_name(record, number, &thread->is_64_bit);
	struct syscall new = {
		.slice = { "syscall", name, arguments_of(record, field), timeline->now },
		.key = { syscall_kind, true, number },
		.source = is_raw ? RAW_SYSCALLS : SYSCALLS,
		.is_named = *suffix,
	};

	if (entered)
		enter_syscall(timeline, thread, &new);
	else
		leave_syscall(timeline, thread, &new);
	return true;
}

static bool remove_suffix(GString *text, const char *suffix)
{
	if (!g_str_has_suffix(text->str, suffix))
		return false;
	g_string_truncate(text, text->len - strlen(suffix));
	return true;
}

/* Makes a name such as "irq 4: ttyS0" of the event's stem, "irq_handler". */
static struct key name_interrupt(GString *name, const struct record *record)
{
	struct key key = { .kind = g_intern_string(name->str) };
	const char *handler = record_text(record, "name");

	key.has_number = record_number(record, "irq", &key.number) ||
			 record_number(record, "vec", &key.number);
	remove_suffix(name, "_handler");
	if (key.has_number) {
		append(name, " ");
		append_decimal(name, key.number, true);
	}
	if (handler) {
		append(name, ": ");
		append(name, handler);
	}
	return key;
}

bool timeline_add_interrupt(struct timeline *timeline, const struct record *record, struct cpu *cpu)
{
	static GString *name;

	if (!equal(record->format->system, "irq") && !equal(record->format->system, "irq_vectors"))
		return false;
	append(text_reset(&name), record->format->name);

	bool enters = remove_suffix(name, "_entry");

	if ((!enters && !remove_suffix(name, "_exit")) || !name->len)
		return false;

	struct key key = name_interrupt(name, record);
	struct slice new = { "interrupt", name->str, arguments_of(record, NULL), timeline->now };
	struct track *track = &cpu->track;
	int depth = 0;

	while (depth < track->depth && !key_equal(&track->open[depth].key, &key))
		depth++;
	if (enters) { /* An interrupt does not interrupt itself. */
		timeline_abandon(timeline, track, cpu->last, depth);
		track_begin(track, &new)->key = key;
		return true;
	}
	note_end(timeline, &key);
	if (depth == track->depth) {
		track_add(track, &new, timeline->now, START_MISSING);
	} else {
		timeline_abandon(timeline, track, cpu->last, depth + 1);
		track_end(track, timeline->now, new.arguments);
	}
	return true;
}
