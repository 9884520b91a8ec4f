/* Reading a table that is being updated. The sums are copied, to hold still while sorted. */
#include "hist.h"

static int compare_numbers(uint64_t a, uint64_t b, bool is_signed)
{
	if (is_signed)
		return ((int64_t)a > (int64_t)b) - ((int64_t)a < (int64_t)b);
	return (a > b) - (a < b);
}

static int compare_keys(const struct hist_column *key, const struct hist_row *a,
			const struct hist_row *b)
{
	const uint64_t *x = a->entry + key->offset, *y = b->entry + key->offset;

	if (key->term->type.shape == HIST_NUMBER)
		return compare_numbers(*x, *y, key->term->type.is_signed);
	return __builtin_memcmp(x, y, key->term->type.size);
}

static int compare_by(const struct hist *hist, const struct hist_column *column,
		      const struct hist_row *a, const struct hist_row *b)
{
	for (unsigned i = 0; i < hist->value_count; i++) {
		if (column == &hist->values[i])
			return compare_numbers(a->values[i], b->values[i], false);
	}
	return compare_keys(column, a, b);
}

/* The keys break ties, so the order does not depend on which came first. */
static bool precedes(const struct hist *hist, const struct hist_row *a, const struct hist_row *b)
{
	int order = 0;

	for (unsigned i = 0; !order && i < hist->sort_count; i++) {
		const struct hist_sort *sort = &hist->sorts[i];

		order = sort->descending ? compare_by(hist, sort->column, b, a)
					 : compare_by(hist, sort->column, a, b);
	}
	for (unsigned i = 0; !order && i < hist->key_count; i++)
		order = compare_keys(&hist->keys[i], a, b);
	return order < 0;
}

/* Puts `row` in a heap of `count` rows, at or below the vacant place `at`. */
static void sift_down(const struct hist *hist, struct hist_row *rows, size_t count, size_t at,
		      struct hist_row row)
{
	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		if (child + 1 < count && precedes(hist, &rows[child], &rows[child + 1]))
			child++;
		if (!precedes(hist, &row, &rows[child]))
			break;
		rows[at] = rows[child];
	}
	rows[at] = row;
}

static void heap_sort(const struct hist *hist, struct hist_row *rows, size_t count)
{
	for (size_t at = count / 2; at--;)
		sift_down(hist, rows, count, at, rows[at]);
	while (count-- > 1) {
		struct hist_row last = rows[count];

		rows[count] = rows[0];
		sift_down(hist, rows, count, 0, last);
	}
}

struct hist_row *hist_read_rows(const struct hist *hist, size_t *count)
{
	const struct hist_table *table = &hist->store->data->table;
	size_t entries = trace_acquire(table->count);
	struct hist_row *rows = trace_port_alloc((entries + 1) * sizeof(*rows));

	if (!rows)
		return NULL;
	*count = 0;
	for (size_t i = 0; i < entries; i++) {
		struct hist_row *row = &rows[*count];

		row->entry = trace_acquire(table->log[i]);
		for (unsigned j = 0; j < hist->value_count; j++)
			row->values[j] = trace_load(row->entry[hist->values[j].offset]);
		/* An entry whose first hit is still being counted is left for the next reading. */
		*count += row->values[0] != 0;
	}
	heap_sort(hist, rows, *count);
	return rows;
}
