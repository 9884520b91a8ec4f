#include "folded.h"

#include "graphs.h"
#include "process.h"
#include "series.h"
#include "tasks.h"

/* One file has one unit, so only the first of these that the recording has is written. */
enum unit {
	TIMES,
	STACKS,
	CALLS,
	UNITS
};

/* A frame may have thousands of children, so they are found through `frames`. */
struct frame {
	const struct frame *parent;
	const char *name; /* interned */
	uint64_t weight;
	GSList *children;
};

static GHashTable *frames;
static struct frame roots[UNITS];
static bool has_unit[UNITS];

/* The series that is being read. */
struct source {
	struct tasks *tasks;
	const char *root; /* or NULL */
};

static guint frame_hash(const void *key)
{
	const struct frame *frame = key;

	return g_direct_hash(frame->parent) * 31 + g_direct_hash(frame->name);
}

static gboolean frame_equal(const void *one, const void *other)
{
	const struct frame *a = one, *b = other;

	return a->parent == b->parent && a->name == b->name;
}

static struct frame *child(struct frame *parent, const char *name)
{
	struct frame wanted = { .parent = parent, .name = name };
	struct frame *frame = g_hash_table_lookup(frames, &wanted);

	if (!frame) {
		frame = g_memdup2(&wanted, sizeof(wanted));
		parent->children = g_slist_prepend(parent->children, frame);
		g_hash_table_add(frames, frame);
	}
	return frame;
}

static const char *bracketed(const char *name, const char *suffix)
{
	g_autofree char *whole = g_strconcat("[", name, suffix, "]", NULL);

	return g_intern_string(whole);
}

static struct frame *task_frame(const struct source *source, enum unit unit, const char *instance,
				int pid)
{
	struct frame *frame = source->root ? child(&roots[unit], source->root) : &roots[unit];

	if (*instance)
		frame = child(frame, bracketed(instance, ""));
	return child(frame, g_intern_string(tasks_name(source->tasks, pid)));
}

static void add_paths(struct frame *parent, const struct path *path)
{
	for (; path; path = path->next) {
		struct frame *frame = child(parent, path->name);

		frame->weight += path->weight;
		has_unit[TIMES] |= path->weight != 0;
		add_paths(frame, path->children);
	}
}

static void add_times(const struct graph *graph, const struct path *times)
{
	add_paths(task_frame(graph->context, TIMES, graph->instance->name, graph->pid), times);
}

static void set_up_graph(struct graph *graph, void *source)
{
	graph->on_times = add_times;
	graph->context = source;
}

static void count_stack(const struct source *source, int pid, const GArray *stack)
{
	struct frame *frame = task_frame(source, STACKS, "", pid);

	/* Were the task's name last, a number at its end would be read as a count. */
	if (!stack->len)
		frame = child(frame, bracketed("unknown", ""));
	for (unsigned i = stack->len; i--;)
		frame = child(frame, symbol_name(g_array_index(stack, uint64_t, i)));
	frame->weight++;
	has_unit[STACKS] = true;
}

static void count_call(const struct source *source, const struct record *record, int64_t function)
{
	struct frame *frame = task_frame(source, CALLS, "", record->pid);
	int64_t caller;

	if (record_number(record, "parent_ip", &caller) && caller)
		frame = child(frame, symbol_name(caller));
	if (function)
		frame = child(frame, symbol_name(function));
	frame->weight++;
	has_unit[CALLS] = true;
}

static void add_series(struct series *series, const char *root)
{
	struct source source = { tasks_new(), root };
	struct graphs *graphs = graphs_new(series->rate != 0, set_up_graph, &source);

	for (const struct record *record; (record = series_next(series));) {
		int64_t function;

		tasks_learn(source.tasks, record);
		if (graphs_add(graphs, record) || record->is_copy)
			continue;

		const GArray *stack =
			record_is(record, "ftrace", "kernel_stack") ? record_stack(record) : NULL;

		if (stack)
			count_stack(&source, record->pid, stack);
		else if (record_called(record, &function))
			count_call(&source, record, function);
	}
	graphs_finish(graphs);
}

static bool is_printable(gunichar c)
{
	return c == ' ' || (g_unichar_isgraph(c) && !g_unichar_isspace(c) &&
			    g_unichar_type(c) != G_UNICODE_PRIVATE_USE);
}

/* The format has no quoting. A ';' ends a frame, and a '#' or a space in front means something. */
static void append_frame(GString *to, const char *name)
{
	if (!*name)
		append(to, "<unnamed>");
	for (const char *at = name; *at; at = g_utf8_next_char(at)) {
		gunichar c = g_utf8_get_char(at);

		if (c != ';' && !(at == name && (c == '#' || c == ' ')) && is_printable(c))
			g_string_append_unichar(to, c);
		else if (c == '\n' || c == '\r' || c == '\t')
			append(to, c == '\n' ? "\\n" : c == '\r' ? "\\r" : "\\t");
		else if (c <= UINT8_MAX)
			g_string_append_printf(to, "\\x%02x", c);
		else
			g_string_append_printf(to, c <= UINT16_MAX ? "\\u%04x" : "\\U%08x", c);
	}
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct frame *)a)->name, ((const struct frame *)b)->name);
}

static void write_children(struct frame *parent, GString *line)
{
	size_t length = line->len;

	parent->children = g_slist_sort(parent->children, compare_names);
	for (GSList *each = parent->children; each; each = each->next) {
		struct frame *frame = each->data;

		append_frame(line, frame->name);
		if (frame->weight) {
			append_bytes(output, line->str, line->len);
			append(output, " ");
			append_decimal(output, frame->weight, false);
			append(output, "\n");
			output_drain();
		}
		append(line, ";");
		write_children(frame, line);
		g_string_truncate(line, length);
	}
}

void write_folded(void)
{
	GPtrArray *all = series_open_all();
	g_autoptr(GString) line = g_string_new("");
	enum unit unit = 0;

	frames = g_hash_table_new(frame_hash, frame_equal);
	for (unsigned i = 0; i < all->len; i++) {
		struct series *series = all->pdata[i];

		/* Copies cannot be found across clocks, so each further one has its own root. */
		add_series(series, i ? bracketed(series->clock, " clock") : NULL);
	}
	while (unit < UNITS && !has_unit[unit])
		unit++;
	if (unit == UNITS)
		fail(FAILED, "the recording has no stacks; -p function_graph or an event's "
			     "stacktrace trigger records them");
	write_children(&roots[unit], line);
}
