/* The threads of a timeline, and the names of their tracks. */
#include "tasks.h"
#include "timeline.h"

struct graph_track {
	struct track track;
	const char *instance;
	int cpu; /* of an idle task */
};

static struct track new_track(const struct timeline *timeline, int64_t pid, int64_t tid)
{
	return (struct track){ .pid = timeline->base + pid, .tid = timeline->base + tid };
}

struct thread *timeline_thread(struct timeline *timeline, int pid)
{
	struct thread *thread = g_hash_table_lookup(timeline->threads_by_pid, GINT_TO_POINTER(pid));
	int id = tasks_id(timeline->tasks, pid), process = tasks_process_id(timeline->tasks, pid);

	if (!thread) {
		thread = g_new(struct thread, 1);
		g_hash_table_insert(timeline->threads_by_pid, GINT_TO_POINTER(pid), thread);
		g_ptr_array_add(timeline->threads, thread);
	} else if (thread->id == id && thread->process == process) {
		return thread;
	} else { /* Its pid has been given to another. */
		graphs_finish_thread(timeline->graphs, pid);
		timeline_retire(timeline, thread);
	}
	*thread = (struct thread){
		.pid = pid,
		.id = id,
		.process = process,
		.track = new_track(timeline, process, id),
		.spans = new_track(timeline, process, MARKER_TIDS + id),
	};
	return thread;
}

void timeline_show_process(struct timeline *timeline, int id)
{
	g_tree_insert(timeline->processes, GINT_TO_POINTER(id), NULL);
}

static void show_call(const struct graph *graph, const struct call *call)
{
	struct slice slice = { "function", call->name, call->arguments, call->start };

	track_add(graph->context, &slice, call->end, call->missing);
}

void timeline_set_up_graph(struct graph *graph, void *context)
{
	struct timeline *timeline = context;
	struct thread *thread = timeline_thread(timeline, graph->pid);
	struct graph_track *new = g_new(struct graph_track, 1);

	new->track = new_track(timeline, graph->pid == IDLE ? CPUS_PID : thread->process,
			       GRAPH_TIDS + timeline->graph_tracks++);
	new->instance = graph->instance->name;
	new->cpu = graph->cpu;
	thread->graph_tracks = g_slist_append(thread->graph_tracks, new);
	graph->on_call = show_call;
	graph->context = &new->track;
}

static void name_graph_track(const struct graph_track *each, int pid, const char *owner)
{
	g_autoptr(GString) name = g_string_new(owner);

	if (pid == IDLE)
		g_string_printf(name, "CPU %d idle", each->cpu);
	append(name, " functions");
	if (*each->instance)
		g_string_append_printf(name, " [%s]", each->instance);
	track_name(&each->track, name->str);
}

/* Its graphs must have been finished. */
void timeline_retire(struct timeline *timeline, struct thread *thread)
{
	g_autofree char *name = tasks_title(timeline->tasks, thread->id);

	timeline_abandon(timeline, &thread->track, thread->last, 0);
	timeline_abandon(timeline, &thread->spans, thread->last, 0);
	for (GSList *each = thread->graph_tracks; each; each = each->next)
		name_graph_track(each->data, thread->pid, name);
	if (thread->track.used || thread->spans.used ||
	    (thread->graph_tracks && thread->pid != IDLE)) {
		timeline_show_process(timeline, thread->process);
		track_name(&thread->track, name);
	}
	if (thread->spans.used) {
		g_autofree char *own = g_strconcat(name, " markers", NULL);

		track_name(&thread->spans, thread->id == thread->process ? "markers" : own);
	}
	g_slist_free_full(thread->graph_tracks, g_free);
	g_free(thread->track.open);
	g_free(thread->spans.open);
}
