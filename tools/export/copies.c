#include "copies.h"

#define INTERRUPT_FLAGS 0x58 /* in common_flags: hard, soft and non-maskable */

/* How far a copy may follow. One firing can write two events: raw_syscalls' and syscalls'. */
#define COPY_RECORDS 2
#define COPY_TICKS 1000000000

struct original {
	struct record record; /* with data of its own */
	uint64_t place;
	bool seen_in[]; /* by instance */
};

/* Only an interrupt can come between a record and its copy, so each level of a CPU stands alone. */
struct level {
	uint64_t place;
	GHashTable *latest; /* struct original, by format */
};

struct copies {
	GHashTable *levels;
};

struct copies *copies_new(void)
{
	struct copies *copies = g_new(struct copies, 1);

	copies->levels = g_hash_table_new(NULL, NULL);
	return copies;
}

static struct level *level_of(struct copies *copies, const struct record *record)
{
	void *key = GINT_TO_POINTER(record->cpu << 8 | (record->flags & INTERRUPT_FLAGS));
	struct level *level = g_hash_table_lookup(copies->levels, key);

	if (!level) {
		level = g_new0(struct level, 1);
		level->latest = g_hash_table_new(NULL, NULL);
		g_hash_table_insert(copies->levels, key, level);
	}
	return level;
}

/* Without what follows the end of a text, which like padding may hold anything. */
static struct bytes contents(const struct record *record, const struct field *field)
{
	struct bytes bytes = field_bytes(record, field);

	if (field->kind == FIELD_TEXT)
		bytes.size = strnlen((const char *)bytes.start, bytes.size);
	return bytes;
}

static bool same_fields(const struct record *one, const struct record *other)
{
	for (int i = 0; i < one->format->field_count; i++) {
		const struct field *field = &one->format->fields[i];
		struct bytes a = contents(one, field), b = contents(other, field);

		if (a.size != b.size || memcmp(a.start, b.start, a.size) != 0)
			return false;
	}
	return true;
}

bool copies_recognise(struct copies *copies, const struct record *record)
{
	struct level *level = level_of(copies, record);
	struct original *original = g_hash_table_lookup(level->latest, record->format);
	unsigned instance = record->instance->index;

	if (!original) {
		original = g_malloc0(sizeof(*original) + recording.instances->len * sizeof(bool));
		g_hash_table_insert(level->latest, (void *)record->format, original);
	} else if (!original->seen_in[instance] && !record_is_message(record) &&
		   level->place - original->place <= COPY_RECORDS &&
		   record->time - original->record.time <= COPY_TICKS &&
		   record->pid == original->record.pid && same_fields(record, &original->record)) {
		original->seen_in[instance] = true;
		return true;
	}
	/* Stacks and calls come with any event. */
	level->place += !equal(record->format->system, "ftrace");
	original->place = level->place;
	g_free((void *)original->record.data);
	original->record = *record;
	original->record.data = g_memdup2(record->data, record->size);
	memset(original->seen_in, 0, recording.instances->len * sizeof(bool));
	original->seen_in[instance] = true;
	return false;
}
