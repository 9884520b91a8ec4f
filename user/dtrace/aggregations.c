/* Reading aggregations out of their maps, and printing them in DTrace's layout. */
#include <dtrace/dtrace.h>
#include <errno.h>
#include <inttypes.h>
#include <lib/cli.h>
#include <lib/memory.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NUMBER_WIDTH 16
#define STRING_WIDTH 50
#define BAR_WIDTH 40

/* One key of a map, over all CPUs. */
struct entry {
	char *key;
	int64_t bucket;
	struct d_tally tally;
};

/* The entries that have the same keys in the script: one, or a distribution's buckets in order. */
struct row {
	const struct entry *entries;
	size_t count;
	__int128 value;
};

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
}

static size_t read_entries(const struct session *session, const struct d_aggregation *aggregation,
			   struct entry *entries)
{
	const struct d_map *shape = &session->script->maps[aggregation->map];
	int map = session->maps[aggregation->map], cpus = catalog_cpu_count();
	struct d_tally *tallies = xzalloc(cpus * sizeof(*tallies));
	char key[D_KEY_SIZE_MAX];
	size_t count = 0;

	while (count < shape->max_entries &&
	       ask_map(BPF_MAP_GET_NEXT_KEY, map, count ? entries[count - 1].key : NULL, key) &&
	       ask_map(BPF_MAP_LOOKUP_ELEM, map, key, tallies)) {
		struct entry *entry = &entries[count++];

		entry->key = memcpy(xzalloc(shape->key_size), key, shape->key_size);
		memcpy(&entry->bucket, key + aggregation->bucket_offset, sizeof(entry->bucket));
		for (int cpu = 0; cpu < cpus; cpu++)
			merge(&entry->tally, &tallies[cpu], aggregation->function);
	}
	free(tallies);
	return count;
}

static int compare_numbers(__int128 a, __int128 b)
{
	return (a > b) - (a < b);
}

static int compare_field(const struct d_field *field, const char *a, const char *b)
{
	if (field->type.kind != D_INTEGER)
		return memcmp(a + field->offset, b + field->offset, field->type.size);
	if (field->type.is_signed)
		return compare_numbers((int64_t)field_integer(field, a),
				       (int64_t)field_integer(field, b));
	return compare_numbers(field_integer(field, a), field_integer(field, b));
}

static int compare_entries(const void *a, const void *b, void *context)
{
	const struct d_aggregation *aggregation = context;
	const struct entry *left = a, *right = b;

	for (size_t i = 0; i < aggregation->key_count; i++) {
		int order = compare_field(&aggregation->keys[i], left->key, right->key);

		if (order)
			return order;
	}
	return compare_numbers(left->bucket, right->bucket);
}

/* The entries are in the order of their keys, which breaks ties. */
static int compare_rows(const void *a, const void *b)
{
	const struct row *left = a, *right = b;
	int order = compare_numbers(left->value, right->value);

	return order ? order : compare_numbers(left->entries - right->entries, 0);
}

static int64_t bucket_value(int64_t bucket)
{
	uint64_t magnitude = bucket ? 1ULL << (llabs(bucket) - 1) : 0;

	return (int64_t)(bucket < 0 ? -magnitude : magnitude);
}

static __int128 value_of(const struct entry *entry, enum d_aggregator function)
{
	const struct d_tally *tally = &entry->tally;

	switch (function) {
	case D_COUNT:
		return tally->count;
	case D_SUM:
		return (int64_t)tally->value;
	case D_MIN:
		return (int64_t)(tally->value ^ D_MIN_MASK);
	case D_MAX:
		return (int64_t)(tally->value ^ D_MAX_MASK);
	case D_AVG:
		return tally->count ? (int64_t)tally->value / (int64_t)tally->count : 0;
	default:
		return (__int128)bucket_value(entry->bucket) * tally->count;
	}
}

/* It shows one empty bucket at each end. */
static void print_distribution(const struct row *row)
{
	const struct entry *entry = row->entries, *last = entry + row->count - 1;
	int64_t lowest = entry->bucket - (entry->bucket > -D_BUCKET_MAX);
	int64_t highest = last->bucket + (last->bucket < D_BUCKET_MAX - 1);
	uint64_t total = 0;

	for (size_t i = 0; i < row->count; i++)
		total += row->entries[i].tally.count;
	printf("\n%*s  %s %-9s\n", NUMBER_WIDTH, "value",
	       "------------- Distribution -------------", "count");
	for (int64_t bucket = lowest; bucket <= highest; bucket++) {
		uint64_t count =
			entry <= last && entry->bucket == bucket ? entry++->tally.count : 0;
		uint64_t length = total ? (count * BAR_WIDTH + total / 2) / total : 0;

		printf("%*" PRId64 " |", NUMBER_WIDTH, bucket_value(bucket));
		for (uint64_t i = 0; i < BAR_WIDTH; i++)
			putchar(i < length ? '@' : ' ');
		printf(" %-9" PRIu64 "\n", count);
	}
}

static void print_row(const struct d_aggregation *aggregation, const struct row *row)
{
	for (size_t i = 0; i < aggregation->key_count; i++) {
		const struct d_field *field = &aggregation->keys[i];

		if (field->type.kind == D_STACK) {
			print_stack(field, row->entries->key);
		} else if (field->type.kind == D_STRING) {
			fputs("  ", stdout);
			print_string(field, row->entries->key, STRING_WIDTH);
		} else {
			putchar(' ');
			print_integer(field, row->entries->key, NUMBER_WIDTH);
		}
	}
	if (aggregation->function == D_QUANTIZE)
		print_distribution(row);
	else
		printf(" %*" PRId64, NUMBER_WIDTH, (int64_t)row->value);
	putchar('\n');
}

static void print_aggregation(const struct session *session, struct d_aggregation *aggregation)
{
	size_t capacity = session->script->maps[aggregation->map].max_entries;
	struct entry *entries = xzalloc(capacity * sizeof(*entries));
	size_t count = read_entries(session, aggregation, entries), row_count = 0;
	struct row *rows = xzalloc((count + 1) * sizeof(*rows));

	qsort_r(entries, count, sizeof(*entries), compare_entries, aggregation);
	for (size_t i = 0; i < count; i++) {
		if (!i ||
		    memcmp(entries[i - 1].key, entries[i].key, aggregation->bucket_offset) != 0)
			rows[row_count++].entries = &entries[i];
		rows[row_count - 1].count++;
		rows[row_count - 1].value += value_of(&entries[i], aggregation->function);
	}
	qsort(rows, row_count, sizeof(*rows), compare_rows);

	if (row_count)
		putchar('\n');
	for (size_t i = 0; i < row_count; i++)
		print_row(aggregation, &rows[i]);
	for (size_t i = 0; i < count; i++)
		free(entries[i].key);
	free(rows);
	free(entries);
}

void aggregations_print(const struct session *session)
{
	for (struct d_aggregation *each = session->script->aggregations; each; each = each->next)
		print_aggregation(session, each);
}
