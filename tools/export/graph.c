#include "graph.h"

#include "arguments.h"

#define SLACK 20000	 /* nanoseconds, between an entry's record and the start of its duration */
#define MAX_PENDING 1024 /* Bounds the memory of a thread whose calls never return. */
#define ANY_DEPTH INT64_MIN

enum pending_kind {
	ENTRY,
	FINISHED, /* consecutive calls that have ended, and whose caller has not */
	LOSS,
};

struct pending {
	enum pending_kind kind;
	int64_t depth;	    /* not of a loss */
	int64_t start, end; /* the same, for an entry */

	/* Of an entry. After a loss, the return of a later call must not pass for its own. */
	const char *name;
	bool is_doubted;
	int64_t began_by;

	/* Of the others. */
	int64_t duration;
	struct path *times;
};

static void push(struct graph *graph, const struct pending *new)
{
	if (graph->count == graph->room) {
		graph->room = 2 * graph->room + 4;
		graph->pending = g_renew(struct pending, graph->pending, graph->room);
	}
	graph->pending[graph->count++] = *new;
}

static void absorb(struct pending *into, const struct pending *later)
{
	into->end = later->end;
	into->duration += later->duration;
	into->times = paths_merge(into->times, later->times);
}

static void add_ended(struct graph *graph, const struct pending *new)
{
	struct pending *pending = graph->pending;
	int top = graph->count - 1;

	if (top >= 0 && pending[top].kind == new->kind && pending[top].depth == new->depth)
		absorb(&pending[top], new);
	else
		push(graph, new);
}

/* Removes those from `first` up to `end`, which are no entries, and returns their sum. */
static struct pending take(struct graph *graph, int first, int end)
{
	struct pending sum = { .start = first < end ? graph->pending[first].start : INT64_MAX };

	for (int at = first; at < end; at++)
		absorb(&sum, &graph->pending[at]);
	for (int at = end; at < graph->count; at++)
		graph->pending[first + at - end] = graph->pending[at];
	graph->count -= end - first;
	return sum;
}

static struct pending close_call(struct graph *graph, const struct call *call, int64_t depth,
				 int64_t duration, const struct pending *inside)
{
	struct pending closed = { .kind = FINISHED,
				  .depth = depth,
				  .start = call->start,
				  .end = call->end,
				  .duration = MAX(duration, inside->duration) };

	if (graph->on_call)
		graph->on_call(graph, call);
	if (graph->on_times)
		closed.times =
			path_new(call->name, closed.duration - inside->duration, inside->times);
	return closed;
}

/* Closes the entries from `first` on that are at `depth` or deeper. */
static void abandon(struct graph *graph, int first, int64_t depth)
{
	for (int at = graph->count - 1; at >= first; at--) {
		struct pending *pending = graph->pending, *entry = &pending[at];
		int after = at + 1;

		if (entry->kind != ENTRY || entry->depth < depth)
			continue;
		while (after < graph->count && pending[after].kind == FINISHED &&
		       pending[after].depth > entry->depth)
			after++;

		int64_t end = after == graph->count ? graph->last : pending[after - 1].end;
		struct call call = { entry->name, entry->start, end, "", END_MISSING };
		struct pending inside = take(graph, at + 1, after);

		*entry = close_call(graph, &call, entry->depth, graph->timed ? end - call.start : 0,
				    &inside);
	}
}

static struct pending take_inside(struct graph *graph, int first)
{
	abandon(graph, first, ANY_DEPTH);
	return take(graph, first, graph->count);
}

static int64_t end_of_pending(const struct graph *graph)
{
	return graph->count ? graph->pending[graph->count - 1].end : graph->settled;
}

void graph_enter(struct graph *graph, const char *name, int64_t depth, int64_t now)
{
	struct pending entry = {
		.kind = ENTRY, .depth = depth, .start = now, .end = now, .name = name
	};

	if (graph->count >= MAX_PENDING)
		graph_finish(graph);
	push(graph, &entry);
}

static int find_entry(const struct graph *graph, const struct call *call, int64_t depth)
{
	for (int at = graph->count - 1; at >= 0; at--) {
		const struct pending *each = &graph->pending[at];

		if (each->kind == ENTRY && each->name == call->name && each->depth == depth &&
		    !(each->is_doubted && call->start > each->began_by + SLACK))
			return at;
	}
	return -1;
}

/* Moves the start of a call that has no entry to where it nests. Returns what is inside it. */
static struct pending fit_in(struct graph *graph, struct call *call, int64_t depth, int64_t loss)
{
	int first = graph->count;

	for (; first; first--) {
		const struct pending *each = &graph->pending[first - 1];

		if (each->kind == LOSS || each->depth <= depth ||
		    (graph->timed && call->start >= each->end))
			break;
	}

	struct pending inside = take_inside(graph, first);

	graph->last = end_of_pending(graph);
	abandon(graph, 0, depth);
	if (!graph->timed || call->start < loss)
		call->missing = START_MISSING;

	int64_t earliest = MAX(end_of_pending(graph), loss);

	call->start = MIN(MAX(call->start, earliest), inside.start);
	return inside;
}

void graph_leave(struct graph *graph, struct call call, int64_t depth, int64_t duration,
		 int64_t loss)
{
	int64_t start = graph->timed ? call.end - duration : call.end;
	struct pending inside;

	call.start = start;

	int at = find_entry(graph, &call, depth);

	if (at >= 0) {
		inside = take_inside(graph, at + 1);
		call.start = graph->pending[--graph->count].start;
	} else {
		inside = fit_in(graph, &call, depth, loss);
		if (graph->timed && call.start > start)
			duration = call.end - call.start;
	}

	struct pending closed = close_call(graph, &call, depth, duration, &inside);

	add_ended(graph, &closed);
	if (graph->count >= MAX_PENDING || (depth <= 0 && graph->count == 1))
		graph_finish(graph);
}

void graph_doubt(struct graph *graph)
{
	for (int at = 0; at < graph->count; at++) {
		struct pending *each = &graph->pending[at];

		if (each->kind == ENTRY && !each->is_doubted) {
			each->is_doubted = true;
			each->began_by = graph->last;
		}
	}
}

static bool is_in_call(const struct graph *graph)
{
	for (int at = 0; at < graph->count; at++)
		if (graph->pending[at].kind == ENTRY)
			return true;
	return false;
}

void graph_lose(struct graph *graph, int64_t start, int64_t end)
{
	struct pending loss = { .kind = LOSS, .start = MAX(start, graph->last), .end = end };

	if (!is_in_call(graph))
		return;
	loss.duration = graph->timed ? end - loss.start : 0;
	if (graph->on_times)
		loss.times = path_new(g_intern_static_string("[lost]"), loss.duration, NULL);
	add_ended(graph, &loss);
	graph->last = end;
}

void graph_finish(struct graph *graph)
{
	abandon(graph, 0, ANY_DEPTH);
	for (int at = 0; at < graph->count; at++) {
		struct pending *each = &graph->pending[at];

		graph->settled = each->end;
		if (each->kind == FINISHED && graph->on_times)
			graph->on_times(graph, each->times);
		paths_free(each->times);
	}
	graph->count = 0;
}
