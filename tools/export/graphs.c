#include "graphs.h"

struct ring {
	int64_t last; /* the time of its latest record */
	int64_t loss; /* the end of its latest loss */
};

struct caller {
	uint64_t key;
	GList *link; /* in the queue of callers */
	struct graph graph;
};

struct graphs {
	bool timed;
	void (*set_up)(struct graph *graph, void *context);
	void *context;
	GHashTable *by_key;
	GQueue callers;	    /* oldest first */
	struct ring *rings; /* by instance and CPU */
	int64_t now;
};

struct graphs *graphs_new(bool timed, void (*set_up)(struct graph *graph, void *context),
			  void *context)
{
	struct graphs *graphs = g_new(struct graphs, 1);

	*graphs = (struct graphs){
		.timed = timed,
		.set_up = set_up,
		.context = context,
		.by_key = g_hash_table_new(g_int64_hash, g_int64_equal),
		.rings = g_new0(struct ring, (size_t)recording.instances->len * recording.cpus),
	};
	return graphs;
}

static uint64_t key_of(unsigned instance, int pid, int cpu)
{
	return (uint64_t)instance << 33 | (pid == IDLE ? 1ULL << 32 | cpu : (uint32_t)pid);
}

static struct caller *add_caller(struct graphs *graphs, const struct record *record, uint64_t key)
{
	struct caller *caller = g_new(struct caller, 1);

	caller->key = key;
	caller->graph = (struct graph){ .instance = record->instance,
					.pid = record->pid,
					.timed = graphs->timed,
					.cpu = record->cpu };
	graphs->set_up(&caller->graph, graphs->context);
	g_hash_table_insert(graphs->by_key, &caller->key, caller);
	g_queue_push_tail(&graphs->callers, caller);
	caller->link = graphs->callers.tail;
	return caller;
}

static void lose(struct graphs *graphs, const struct record *record, struct ring *ring)
{
	ring->loss = graphs->now;
	for (GList *each = graphs->callers.head; each; each = each->next) {
		struct caller *caller = each->data;

		if (caller->graph.instance != record->instance)
			continue;
		graph_doubt(&caller->graph);
		if (caller->graph.cpu == record->cpu)
			graph_lose(&caller->graph, ring->last, graphs->now);
	}
}

static void leave(struct graph *graph, const struct record *record, const char *name, int64_t depth,
		  const struct ring *ring)
{
	static GString *arguments;
	int64_t called = 0, returned = 0, value = 0;
	const struct field *retval = record_number(record, "retval", &value);

	text_reset(&arguments);
	if (retval && graph->on_call) {
		append(arguments, "\"retval\":\"");
		append_hex(arguments, value, retval->is_signed);
		append(arguments, "\"\n");
	}
	record_number(record, "calltime", &called);
	record_number(record, "rettime", &returned);

	struct call call = { name, .end = ring->last, .arguments = arguments->str, .missing = "" };

	graph_leave(graph, call, depth, MAX(returned - called, 0), ring->loss);
}

bool graphs_add(struct graphs *graphs, const struct record *record)
{
	struct ring *ring = &graphs->rings[record->instance->index * recording.cpus + record->cpu];
	uint64_t key = key_of(record->instance->index, record->pid, record->cpu);
	struct caller *caller = g_hash_table_lookup(graphs->by_key, &key);
	int64_t function, depth;
	bool enters = record_is(record, "ftrace", "funcgraph_entry");
	bool is_call = (enters || record_is(record, "ftrace", "funcgraph_exit")) &&
		       record_number(record, "func", &function) &&
		       record_number(record, "depth", &depth);

	graphs->now = MAX(graphs->now, record->time);
	if (record->lost)
		lose(graphs, record, ring);
	ring->last = graphs->now;
	if (!caller && !is_call)
		return false;

	struct graph *graph = &(caller ? caller : add_caller(graphs, record, key))->graph;

	if (record->instance->losing)
		graph_doubt(graph);
	if (is_call && enters)
		graph_enter(graph, symbol_name(function), depth, graphs->now);
	else if (is_call)
		leave(graph, record, symbol_name(function), depth, ring);
	graph->last = graphs->now;
	graph->cpu = record->cpu;
	return is_call;
}

void graphs_finish_thread(struct graphs *graphs, int pid)
{
	for (unsigned instance = 0; instance < recording.instances->len; instance++) {
		uint64_t key = key_of(instance, pid, 0);
		struct caller *caller = g_hash_table_lookup(graphs->by_key, &key);

		if (!caller)
			continue;
		graph_finish(&caller->graph);
		g_hash_table_remove(graphs->by_key, &caller->key);
		g_queue_delete_link(&graphs->callers, caller->link);
		g_free(caller->graph.pending);
		g_free(caller);
	}
}

void graphs_finish(struct graphs *graphs)
{
	for (GList *each = graphs->callers.head; each; each = each->next)
		graph_finish(&((struct caller *)each->data)->graph);
}
