/*
 * The reader's copy of each aggregation. A generation that has ended moves out of the kernel's map
 * and waits here for its cut, and is then merged. So trunc() and clear() change only this copy.
 */
#include <dtrace/dtrace.h>
#include <errno.h>
#include <lib/cli.h>
#include <lib/memory.h>
#include <stdlib.h>
#include <string.h>

struct entries {
	struct entry *items;
	size_t count, capacity;
};

static struct table {
	struct entries merged; /* in order, each with a key and bucket of its own */
	struct entries waiting;
	uint64_t fetched; /* the generations before this have left the map */
} tables[D_MAPS_MAX];

static struct entry *add_entry(struct entries *list, struct entry entry)
{
	if (list->count == list->capacity) {
		list->capacity = 2 * list->capacity + 16;
		list->items = xrealloc(list->items, list->capacity * sizeof(entry));
	}
	list->items[list->count] = entry;
	return &list->items[list->count++];
}

static bool ask_map(enum bpf_command command, int map, const void *key, void *answer)
{
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.element.map_fd = map;
	attr.element.key = (uintptr_t)key;
	attr.element.value = (uintptr_t)answer;
	if (bpf(command, &attr) == 0)
		return true;
	if (errno != ENOENT)
		die("cannot read an aggregation: %m");
	return false;
}

static void merge(struct d_tally *total, const struct d_tally *part, enum d_aggregator function)
{
	total->count += part->count;
	if (function != D_MIN && function != D_MAX)
		total->value += part->value;
	else if (total->value < part->value)
		total->value = part->value;
	total->squares_low += part->squares_low;
	total->squares_high += part->squares_high + (total->squares_low < part->squares_low);
}

/* So that all addresses in a function are one key of func(), however often code was mapped. */
static void unify_symbols(const struct d_tuple *keys, char *key)
{
	for (const struct d_field *field = keys->fields; field < keys->fields + keys->count;
	     field++) {
		struct d_space *space;
		uint64_t *addresses = field_addresses(field, key, &space);

		if (field->type.kind == D_SYMBOL)
			*addresses = symbol_start(space, *addresses, field->type.detail);
		if (space)
			mappings_unify(space, addresses, field_address_count(field));
	}
}

/* Deleting comes after the walk, which would start again from a key that is gone. */
static void fetch(const struct session *session, const struct d_aggregation *aggregation)
{
	const struct d_map *shape = &session->script->maps[aggregation->map];
	struct table *table = &tables[aggregation->map];
	int map = session->maps[aggregation->map], cpus = catalog_cpu_count();
	char key[D_KEY_SIZE_MAX], *values = xzalloc((size_t)cpus * shape->value_size);
	size_t first = table->waiting.count;

	for (const char *last = NULL; ask_map(BPF_MAP_GET_NEXT_KEY, map, last, key); last = key) {
		struct entry entry = { 0 };

		memcpy(&entry.end, key + aggregation->keys.size, sizeof(entry.end));
		if (entry.end.generation < table->fetched)
			add_entry(&table->waiting, entry)->key =
				memcpy(xzalloc(shape->key_size), key, shape->key_size);
	}
	for (size_t i = first; i < table->waiting.count; i++) {
		struct entry *entry = &table->waiting.items[i];
		bool found = ask_map(BPF_MAP_LOOKUP_ELEM, map, entry->key, values);

		for (int cpu = 0; found && cpu < cpus; cpu++) {
			struct d_tally part = { 0 };

			memcpy(&part, values + (size_t)cpu * shape->value_size, shape->value_size);
			merge(&entry->tally, &part, aggregation->function);
		}
		if (aggregation->is_cut)
			ask_map(BPF_MAP_DELETE_ELEM, map, entry->key, NULL);
		unify_symbols(&aggregation->keys, entry->key);
	}
	free(values);
}

static int compare_numbers(__int128 a, __int128 b)
{
	return (a > b) - (a < b);
}

/* Joined aggregations have keys of the same kinds, but their strings may differ in size. */
static int compare_fields(const struct d_field *left, const char *a, const struct d_field *right,
			  const char *b)
{
	if (left->type.kind == D_STRING)
		return strcmp(a + left->offset, b + right->offset);
	if (left->type.kind != D_INTEGER)
		return memcmp(a + left->offset, b + right->offset, left->type.size);
	return compare_numbers(left->type.is_signed ? (__int128)(int64_t)field_integer(left, a)
						    : field_integer(left, a),
			       right->type.is_signed ? (__int128)(int64_t)field_integer(right, b)
						     : field_integer(right, b));
}

int rows_compare_keys(const struct row *a, const struct row *b, size_t first)
{
	size_t count = a->aggregation->keys.count;
	int order = 0;

	for (size_t i = 0; i < count && !order; i++) {
		size_t at = (first + i) % count;

		order = compare_fields(&a->aggregation->keys.fields[at], a->entries->key,
				       &b->aggregation->keys.fields[at], b->entries->key);
	}
	return order;
}

static int compare_entries(const void *a, const void *b, void *aggregation)
{
	struct row left = { .aggregation = aggregation, .entries = (struct entry *)a };
	struct row right = { .aggregation = aggregation, .entries = (struct entry *)b };
	int order = rows_compare_keys(&left, &right, 0);

	return order ? order : compare_numbers(left.entries->end.bucket, right.entries->end.bucket);
}

static void merge_namesakes(struct entries *list, const struct d_aggregation *aggregation)
{
	size_t kept = 0;

	qsort_r(list->items, list->count, sizeof(*list->items), compare_entries,
		(void *)aggregation);
	for (struct entry *entry = list->items; entry < list->items + list->count; entry++) {
		if (!kept || compare_entries(&list->items[kept - 1], entry, (void *)aggregation)) {
			list->items[kept++] = *entry;
			continue;
		}
		merge(&list->items[kept - 1].tally, &entry->tally, aggregation->function);
		free(entry->key);
	}
	list->count = kept;
}

void tallies_update(const struct session *session, const struct d_aggregation *aggregation,
		    uint64_t cut)
{
	struct table *table = &tables[aggregation->map];
	size_t kept = 0;

	if (table->fetched < cut) {
		uint64_t current = __atomic_load_n(&session->state->generations[aggregation->map],
						   __ATOMIC_SEQ_CST);

		table->fetched = current > cut ? current : cut;
		session_wait_for_programs(session);
		mappings_update();
		fetch(session, aggregation);
	}
	for (size_t i = 0; i < table->waiting.count; i++) {
		if (table->waiting.items[i].end.generation < cut)
			add_entry(&table->merged, table->waiting.items[i]);
		else
			table->waiting.items[kept++] = table->waiting.items[i];
	}
	if (kept < table->waiting.count)
		merge_namesakes(&table->merged, aggregation);
	table->waiting.count = kept;
}

int64_t bucket_value(const struct d_aggregation *aggregation, int64_t bucket)
{
	const struct d_range *range = aggregation->ranges;
	uint64_t magnitude;

	if (range) {
		while (range + 1 < aggregation->ranges + aggregation->range_count &&
		       range[1].first_bucket <= bucket)
			range++;
		return range->from + (bucket - range->first_bucket) * range->step;
	}
	magnitude = bucket ? 1ULL << (llabs(bucket) - 1) : 0;
	return (int64_t)(bucket < 0 ? -magnitude : magnitude);
}

static uint64_t deviation(const struct d_tally *tally)
{
	unsigned __int128 squares =
		(unsigned __int128)tally->squares_high << 64 | tally->squares_low;
	__int128 sum = (int64_t)tally->value;
	unsigned __int128 variance =
		(squares - (unsigned __int128)(sum * sum) / tally->count) / tally->count;
	uint64_t root = 0;

	for (uint64_t bit = 1ULL << 63; bit; bit >>= 1) {
		if ((unsigned __int128)(root | bit) * (root | bit) <= variance)
			root |= bit;
	}
	return root;
}

static __int128 value_of(const struct d_aggregation *aggregation, const struct entry *entry)
{
	const struct d_tally *tally = &entry->tally;

	if (!tally->count)
		return 0;
	switch (aggregation->function) {
	case D_COUNT:
		return tally->count;
	case D_SUM:
		return (int64_t)tally->value;
	case D_MIN:
		return (int64_t)(tally->value ^ D_MIN_MASK);
	case D_MAX:
		return (int64_t)(tally->value ^ D_MAX_MASK);
	case D_AVG:
		return (int64_t)tally->value / (int64_t)tally->count;
	case D_STDDEV:
		return deviation(tally);
	default:
		return (__int128)bucket_value(aggregation, entry->end.bucket) *
		       (int64_t)tally->count;
	}
}

struct row *tallies_rows(const struct d_aggregation *aggregation, size_t *count)
{
	const struct entries *list = &tables[aggregation->map].merged;
	struct row *rows = xzalloc((list->count + 1) * sizeof(*rows));

	*count = 0;
	for (size_t i = 0; i < list->count; i++) {
		struct entry *entry = &list->items[i];

		if (!i || memcmp(entry[-1].key, entry->key, aggregation->keys.size) != 0)
			rows[(*count)++] =
				(struct row){ .aggregation = aggregation, .entries = entry };
		rows[*count - 1].count++;
		rows[*count - 1].value += value_of(aggregation, entry);
	}
	return rows;
}

void tallies_clear(const struct d_aggregation *aggregation)
{
	const struct entries *list = &tables[aggregation->map].merged;

	for (size_t i = 0; i < list->count; i++)
		list->items[i].tally = (struct d_tally){ 0 };
}

static int compare_values(const void *a, const void *b)
{
	const struct row *left = a, *right = b;
	int order = compare_numbers(left->value, right->value);

	return order ? order : rows_compare_keys(left, right, 0);
}

void tallies_truncate(const struct d_aggregation *aggregation, int64_t kept)
{
	struct entries *list = &tables[aggregation->map].merged;
	uint64_t wanted = kept < 0 ? -(uint64_t)kept : (uint64_t)kept;
	size_t count, remaining = 0;
	struct row *rows = tallies_rows(aggregation, &count);

	qsort(rows, count, sizeof(*rows), compare_values);
	for (size_t i = wanted; i < count; i++) {
		const struct row *row = &rows[kept < 0 ? i : count - 1 - i];

		for (size_t j = 0; j < row->count; j++) {
			free(row->entries[j].key);
			row->entries[j].key = NULL;
		}
	}
	for (size_t i = 0; i < list->count; i++) {
		if (list->items[i].key)
			list->items[remaining++] = list->items[i];
	}
	list->count = remaining;
	free(rows);
}
