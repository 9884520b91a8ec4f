/* The actions on aggregations, and their printing in DTrace's layout. */
#include <dtrace/dtrace.h>
#include <inttypes.h>
#include <lib/cli.h>
#include <lib/memory.h>
#include <stdlib.h>
#include <string.h>

#define NUMBER_WIDTH 16
#define STRING_WIDTH 50
#define BAR_WIDTH 40

/* One tuple of keys, and its row in each aggregation that has it. */
struct line {
	const struct row *any, *cells[D_JOINED_MAX];
};

/* By each aggregation's map. */
static int64_t divisors[D_MAPS_MAX];
static bool printed[D_MAPS_MAX];

static int64_t normalised(const struct d_aggregation *aggregation, int64_t value)
{
	return divisors[aggregation->map] ? value / divisors[aggregation->map] : value;
}

static void print_bucket_name(const struct d_aggregation *aggregation, int64_t bucket)
{
	bool is_below = aggregation->ranges && !bucket;
	bool is_above = aggregation->ranges && bucket == aggregation->last_bucket;
	char name[sizeof(">= -9223372036854775808")];

	snprintf(name, sizeof(name), "%s%" PRId64,
		 is_below   ? "< "
		 : is_above ? ">= "
			    : "",
		 bucket_value(aggregation, bucket + is_below));
	printf("%*s |", NUMBER_WIDTH, name);
}

/* It shows one empty bucket at each end. */
static void print_distribution(const struct d_aggregation *aggregation, const struct row *row)
{
	const struct entry *entry = NULL, *last = NULL;
	int64_t lowest = aggregation->ranges ? 0 : -D_BUCKET_MAX;
	int64_t highest = aggregation->ranges ? aggregation->last_bucket : D_BUCKET_MAX - 1;
	unsigned __int128 total = 0;

	for (size_t i = 0; row && i < row->count; i++) {
		if (!row->entries[i].tally.count)
			continue;
		last = &row->entries[i];
		entry = entry ? entry : last;
		total += (uint64_t)llabs((int64_t)last->tally.count);
	}
	printf("\n%*s  %s %-9s\n", NUMBER_WIDTH, "value",
	       "------------- Distribution -------------", "count");
	if (!entry)
		return;
	lowest = entry->end.bucket - (entry->end.bucket > lowest);
	highest = last->end.bucket + (last->end.bucket < highest);
	for (int64_t bucket = lowest; bucket <= highest; bucket++) {
		int64_t count =
			entry <= last && entry->end.bucket == bucket ? entry++->tally.count : 0;
		uint64_t length = ((unsigned __int128)llabs(count) * BAR_WIDTH + total / 2) / total;

		print_bucket_name(aggregation, bucket);
		for (uint64_t i = 0; i < BAR_WIDTH; i++)
			putchar(i < length ? '@' : ' ');
		printf(" %-9" PRId64 "\n", normalised(aggregation, count));
	}
}

/* `row` is NULL where a joined aggregation lacks the keys. */
static void print_result(const struct d_aggregation *aggregation, const struct row *row,
			 const struct d_conversion *conversion)
{
	static const struct d_field field = {
		.type = { .kind = D_INTEGER, .size = 8, .is_signed = true }
	};
	int64_t value = row ? normalised(aggregation, (int64_t)row->value) : 0;

	if (aggregation->function >= D_QUANTIZE)
		print_distribution(aggregation, row);
	else if (conversion)
		print_conversion(stdout, conversion, &field, (const char *)&value);
	else
		printf(" %*" PRId64, NUMBER_WIDTH, value);
}

static void print_plain_line(const struct d_output *output, const struct line *line)
{
	const struct d_tuple *keys = &line->any->aggregation->keys;

	for (size_t i = 0; i < keys->count; i++) {
		bool is_integer = keys->fields[i].type.kind == D_INTEGER;

		if (keys->fields[i].type.kind != D_STACK)
			fputs(is_integer ? " " : "  ", stdout);
		print_field(&keys->fields[i], line->any->entries->key,
			    is_integer ? NUMBER_WIDTH : STRING_WIDTH);
	}
	for (size_t i = 0; i < output->aggregation_count; i++)
		print_result(output->aggregations[i], line->cells[i], NULL);
	putchar('\n');
}

/* Each %@ takes the next aggregation, and the last serves any more. */
static void print_formatted_line(const struct d_output *output, const struct line *line)
{
	const struct d_field *key = line->any->aggregation->keys.fields;
	struct d_conversion conversion;
	size_t column = 0;

	for (const char *at = output->format; (at = print_literal(stdout, at, &conversion));) {
		if (!conversion.is_result) {
			print_conversion(stdout, &conversion, key++, line->any->entries->key);
			continue;
		}
		print_result(output->aggregations[column], line->cells[column], &conversion);
		column += column + 1 < output->aggregation_count;
	}
}

static int compare_by_keys(const void *a, const void *b)
{
	return rows_compare_keys(((const struct line *)a)->any, ((const struct line *)b)->any, 0);
}

static int compare_lines(const void *a, const void *b, void *context)
{
	const struct d_options *options = context;
	const struct line *left = options->sort_reversed ? b : a;
	const struct line *right = options->sort_reversed ? a : b;

	for (size_t i = 0; i < D_JOINED_MAX && !options->sort_by_key; i++) {
		size_t column = (options->sort_column + i) % D_JOINED_MAX;
		__int128 first = left->cells[column] ? left->cells[column]->value : 0;
		__int128 second = right->cells[column] ? right->cells[column]->value : 0;

		if (first != second)
			return first < second ? -1 : 1;
	}
	return rows_compare_keys(left->any, right->any, options->sort_key);
}

/* Takes lines of one cell each, and leaves one for each tuple of keys. */
static size_t join(struct line *lines, size_t count)
{
	size_t kept = 0;

	qsort(lines, count, sizeof(*lines), compare_by_keys);
	for (size_t i = 0; i < count; i++) {
		if (!kept || compare_by_keys(&lines[kept - 1], &lines[i])) {
			lines[kept++] = lines[i];
			continue;
		}
		for (size_t column = 0; column < D_JOINED_MAX; column++) {
			if (lines[i].cells[column])
				lines[kept - 1].cells[column] = lines[i].cells[column];
		}
	}
	return kept;
}

static void print_joined(const struct d_options *options, const struct d_output *output)
{
	struct row *rows[D_JOINED_MAX];
	struct line *lines = NULL;
	size_t count = 0, row_count;

	for (size_t column = 0; column < output->aggregation_count; column++) {
		rows[column] = tallies_rows(output->aggregations[column], &row_count);
		lines = xrealloc(lines, (count + row_count + 1) * sizeof(*lines));
		for (size_t i = 0; i < row_count; i++, count++) {
			lines[count] = (struct line){ .any = &rows[column][i] };
			lines[count].cells[column] = lines[count].any;
		}
		printed[output->aggregations[column]->map] = true;
	}
	if (output->aggregation_count > 1)
		count = join(lines, count);
	qsort_r(lines, count, sizeof(*lines), compare_lines, (void *)options);
	if (count && !output->format)
		putchar('\n');
	for (size_t i = 0; i < count; i++)
		(output->format ? print_formatted_line : print_plain_line)(output, &lines[i]);
	for (size_t column = 0; column < output->aggregation_count; column++)
		free(rows[column]);
	free(lines);
}

void aggregations_act(const struct session *session, const struct d_output *output,
		      const char *data)
{
	const struct d_aggregation *first = output->aggregations[0];
	bool has_operand = output->field_count > output->aggregation_count;
	int64_t operand = has_operand ? (int64_t)field_integer(&output->fields[1], data) : 0;

	for (size_t i = 0; i < output->aggregation_count; i++)
		tallies_update(session, output->aggregations[i],
			       field_integer(&output->fields[i], data));
	if (output->action == D_PRINTA)
		print_joined(&session->script->options, output);
	else if (output->action == D_TRUNC)
		tallies_truncate(first, operand);
	else if (output->action == D_CLEAR)
		tallies_clear(first);
	else if (has_operand && operand < 1)
		report("cannot normalize %s by %" PRId64, first->name, operand);
	else
		divisors[first->map] = operand;
}

void aggregations_print(const struct session *session)
{
	for (const struct d_aggregation *each = session->script->aggregations; each;
	     each = each->next) {
		if (printed[each->map])
			continue;
		tallies_update(session, each, UINT64_MAX);
		print_joined(
			&session->script->options,
			&(struct d_output){ .aggregations = { each }, .aggregation_count = 1 });
	}
}
