/* Checks what is assigned to aggregations, and lays out their keys, buckets and maps. */
#include <dtrace/d_tree.h>
#include <string.h>

#define BUCKETS_MAX 65535
#define RANGES_MAX 64
#define BOUND_MAX (1LL << 61) /* so that no difference of bounds overflows */

static struct d_aggregation *find_aggregation(struct compiler *c, const struct node *node)
{
	struct d_aggregation **link = &c->script->aggregations, *aggregation;

	for (; *link; link = &(*link)->next) {
		if (strcmp((*link)->name, node->text) == 0)
			return *link;
	}
	aggregation = *link = d_allocate(c, sizeof(*aggregation));
	aggregation->name = node->text;
	aggregation->map = d_add_map(c, node->position, (struct d_map){ 0 });
	return aggregation;
}

void d_check_aggregation(struct compiler *c, struct node *node)
{
	if (node->kind != NODE_AGGREGATION)
		d_fail(c, node->position, "expected an aggregation, such as @a");
	node->type = TYPE_ULONG;
	node->aggregation = find_aggregation(c, node);
	if (!node->aggregation->is_cut) {
		node->aggregation->is_cut = true;
		node->aggregation->cut_place = c->locals_size;
		c->locals_size += WORD;
	}
}

static int64_t parameter(struct compiler *c, const struct node **list, const char *name,
			 int64_t least, int64_t most)
{
	int64_t value = d_constant(c, *list);

	if (value < least || value > most)
		d_fail(c, (*list)->position, "the %s must be from %lld to %lld", name,
		       (long long)least, (long long)most);
	*list = (*list)->next;
	return value;
}

static size_t linear_ranges(struct compiler *c, const struct node *list, struct d_range *ranges)
{
	ranges->from = parameter(c, &list, "lower bound", -BOUND_MAX, BOUND_MAX - 1);
	ranges->to = parameter(c, &list, "upper bound", ranges->from + 1, BOUND_MAX);
	ranges->step = list ? parameter(c, &list, "step", 1, ranges->to - ranges->from) : 1;
	ranges->to -= (ranges->to - ranges->from) % ranges->step;
	return 1;
}

/* Each power of the factor has a range, whose buckets divide its end into `steps`. */
static size_t logarithmic_ranges(struct compiler *c, const struct node *list,
				 struct d_range *ranges)
{
	struct d_position position = list->position;
	int64_t factor = parameter(c, &list, "factor", 2, BUCKETS_MAX);
	int64_t low = parameter(c, &list, "low magnitude", 0, RANGES_MAX - 1);
	int64_t high = parameter(c, &list, "high magnitude", low, RANGES_MAX - 1);
	int64_t steps = parameter(c, &list, "number of steps", factor, BUCKETS_MAX), from = 1;
	size_t count = 0;

	for (int64_t magnitude = 0; magnitude <= high; magnitude++, from *= factor) {
		int64_t step;

		if (from > BOUND_MAX / factor)
			d_fail(c, position, "the highest bucket is out of range");
		if (magnitude < low)
			continue;
		step = from * factor > steps ? from * factor / steps : 1;
		if (steps % factor || from % step)
			d_fail(c, position, "the steps must divide the factor's powers evenly");
		ranges[count++] = (struct d_range){ from, from * factor, step, 0 };
	}
	return count;
}

static void check_ranges(struct compiler *c, const struct node *call,
			 struct d_aggregation *aggregation)
{
	struct d_range ranges[RANGES_MAX];
	size_t count = aggregation->function == D_LQUANTIZE
			       ? linear_ranges(c, call->left->next, ranges)
			       : logarithmic_ranges(c, call->left->next, ranges);
	size_t size = count * sizeof(*ranges);
	int64_t bucket = 1;

	for (size_t i = 0; i < count; i++) {
		ranges[i].first_bucket = bucket;
		bucket += (ranges[i].to - ranges[i].from) / ranges[i].step;
		if (bucket > BUCKETS_MAX)
			d_fail(c, call->position, "more than %d buckets", BUCKETS_MAX);
	}
	if (!aggregation->ranges) {
		aggregation->ranges = memcpy(d_allocate(c, size), ranges, size);
		aggregation->range_count = count;
		aggregation->last_bucket = bucket;
	}
	if (aggregation->range_count != count || memcmp(aggregation->ranges, ranges, size) != 0)
		d_fail(c, call->position, "%s had other buckets before", aggregation->name);
}

void d_check_aggregate(struct compiler *c, struct node *node)
{
	struct d_aggregation *aggregation = node->aggregation = find_aggregation(c, node);
	struct node *call = node->right;
	bool is_first = !aggregation->is_assigned;

	if (call->kind == NODE_CALL)
		d_resolve_call(c, call);
	if (call->kind != NODE_CALL || call->op < FUNCTION_AGGREGATOR)
		d_fail(c, call->position, "expected an aggregating function, such as count()");
	if (is_first) {
		aggregation->is_assigned = true;
		aggregation->function = call->op - FUNCTION_AGGREGATOR;
		aggregation->function_name = call->text;
	}
	if (call->op != FUNCTION_AGGREGATOR + (int)aggregation->function)
		d_fail(c, call->position, "%s already aggregates by %s()", node->text,
		       aggregation->function_name);
	if (aggregation->function > D_QUANTIZE)
		check_ranges(c, call, aggregation);
	d_check_keys(c, node, node->text, is_first, &aggregation->keys);
}

static uint32_t count_entries(const struct compiler *c, const struct d_aggregation *aggregation)
{
	uint32_t entries = c->script->options.aggregation_entries;
	uint32_t buckets =
		aggregation->function == D_QUANTIZE ? D_BUCKETS : aggregation->last_bucket + 1;

	if (aggregation->keys.count)
		return entries;
	return aggregation->is_cut ? entries + buckets : buckets;
}

void d_describe_aggregations(struct compiler *c)
{
	for (const struct d_aggregation *each = c->script->aggregations; each; each = each->next) {
		c->script->maps[each->map] = (struct d_map){
			.type = BPF_MAP_TYPE_PERCPU_HASH,
			.key_size = each->keys.size + sizeof(struct d_key_end),
			.value_size = each->function == D_STDDEV
					      ? sizeof(struct d_tally)
					      : offsetof(struct d_tally, squares_low),
			.max_entries = count_entries(c, each),
		};
	}
}
