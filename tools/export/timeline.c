#include "timeline.h"

#include "requests.h"
#include "series.h"
#include "tasks.h"

#include <inttypes.h>

static void add_loss(struct timeline *timeline, const struct record *record, struct cpu *cpu)
{
	g_autoptr(GString) name = g_string_new("lost events");
	g_autoptr(GString) arguments = g_string_new("");
	int64_t start = cpu->last == NEVER ? timeline->now : cpu->last;

	timeline_abandon(timeline, &cpu->track, cpu->last, 0);
	requests_abandon(timeline->requests, start);
	cpu->running = cpu->leaving = NOBODY;
	/* An exit after the gap need not belong to the entry before it. */
	for (unsigned i = 0; i < timeline->threads->len; i++) {
		struct thread *thread = timeline->threads->pdata[i];

		if (thread->cpu == record->cpu) {
			timeline_abandon(timeline, &thread->track, thread->last, 0);
			thread->returned_by = 0;
		}
	}
	if (*record->instance->name)
		arguments_add_text(arguments, "instance", record->instance->name);
	if (record->lost > 0) {
		g_string_printf(name, "lost %" PRId64 " events", record->lost);
		arguments_add_number(arguments, "count", record->lost, true);
	}

	struct slice loss = { "loss", name->str, arguments->str, start };

	track_add(&cpu->track, &loss, timeline->now, "");
}

static void run_task(struct timeline *timeline, struct cpu *cpu, int pid, int64_t previous)
{
	static GString *arguments;

	timeline_abandon(timeline, &cpu->track, cpu->last, 0);
	cpu->running = pid;
	cpu->leaving = previous;
	if (pid == IDLE)
		return;
	arguments_add_number(text_reset(&arguments), "pid", pid, true);
	if (previous == NOBODY)
		append(arguments, START_MISSING);

	struct slice new = { "task", tasks_name(timeline->tasks, pid), arguments->str,
			     timeline->now };

	track_begin(&cpu->track, &new);
}

static void add_switch(struct timeline *timeline, const struct record *record, struct cpu *cpu,
		       int previous, int next)
{
	if (previous == cpu->running && previous != IDLE) {
		struct slice *task = &cpu->track.open[0].slice;

		timeline_abandon(timeline, &cpu->track, cpu->last, 1);
		g_free((char *)task->name); /* It may have called execve. */
		task->name = g_strdup(tasks_name(timeline->tasks, previous));
		track_end(&cpu->track, timeline->now, arguments_of(record, NULL));
	}
	run_task(timeline, cpu, next, previous);
}

static void add_instant(struct timeline *timeline, const struct record *record, struct track *track)
{
	struct slice instant = { record->format->system, record->format->name,
				 arguments_of(record, NULL), timeline->now };
	int64_t function;

	if (record_called(record, &function)) {
		instant.category = "function";
		instant.name = symbol_name(function);
	}
	track_instant(track, &instant);
}

static void add_event(struct timeline *timeline, const struct record *record, struct cpu *cpu)
{
	int64_t pid = record->pid, next = 0;
	bool switches = record_is(record, "sched", "sched_switch") &&
			record_number(record, "next_pid", &next);

	if (switches) /* Another kernel may switch from a scheduler's own context. */
		record_number(record, "prev_pid", &pid);
	pid = (int)pid;
	if (pid != cpu->running && pid != cpu->leaving)
		run_task(timeline, cpu, pid, NOBODY);
	tasks_learn(timeline->tasks, record);

	struct thread *thread = timeline_thread(timeline, pid);

	/* Its instant, below, shows the task that it fired in. */
	if (equal(record->format->system, "block"))
		requests_add(timeline->requests, record, timeline->now);
	if (!graphs_add(timeline->graphs, record)) {
		if (switches)
			add_switch(timeline, record, cpu, pid, next);
		else if (record_is_message(record))
			timeline_add_marker(timeline, record_message(record), thread);
		else if (!timeline_add_syscall(timeline, record, thread) &&
			 !timeline_add_interrupt(timeline, record, cpu))
			add_instant(timeline, record, pid == IDLE ? &cpu->track : &thread->track);
	}
	cpu->last = thread->last = timeline->now;
	thread->cpu = record->cpu;
}

static int compare_pids(const void *a, const void *b)
{
	return (GPOINTER_TO_INT(a) > GPOINTER_TO_INT(b)) -
	       (GPOINTER_TO_INT(a) < GPOINTER_TO_INT(b));
}

static void start(struct timeline *timeline, bool timed)
{
	int64_t cpus_pid = timeline->base + CPUS_PID;

	timeline->cpus = g_new(struct cpu, recording.cpus);
	for (int i = 0; i < recording.cpus; i++)
		timeline->cpus[i] =
			(struct cpu){ .track = { .pid = cpus_pid, .tid = cpus_pid + 1 + i },
				      .last = NEVER,
				      .running = NOBODY,
				      .leaving = NOBODY };
	timeline->tasks = tasks_new();
	timeline->graphs = graphs_new(timed, timeline_set_up_graph, timeline);
	timeline->requests = requests_new(timeline->base + DISK_PIDS, timeline->label);
	timeline->threads = g_ptr_array_new();
	timeline->threads_by_pid = g_hash_table_new(NULL, NULL);
	timeline->processes = g_tree_new(compare_pids);
	timeline->ends_seen = key_set_new();
}

static void finish(struct timeline *timeline)
{
	json_name_process(timeline->base + CPUS_PID, "CPUs", timeline->label);
	for (int i = 0; i < recording.cpus; i++) {
		struct cpu *cpu = &timeline->cpus[i];
		g_autofree char *name = g_strdup_printf("CPU %d", i);

		/* A task that was switched in, and never out, ran to the end. */
		timeline_abandon(timeline, &cpu->track,
				 cpu->leaving == NOBODY ? cpu->last : timeline->now, 0);
		track_name(&cpu->track, name);
	}
	graphs_finish(timeline->graphs);
	requests_abandon(timeline->requests, timeline->now);
	for (unsigned i = 0; i < timeline->threads->len; i++)
		timeline_retire(timeline, timeline->threads->pdata[i]);
	timeline_finish_markers(timeline);
	for (GTreeNode *node = g_tree_node_first(timeline->processes); node;
	     node = g_tree_node_next(node)) {
		int id = GPOINTER_TO_INT(g_tree_node_key(node));
		g_autofree char *title = tasks_title(timeline->tasks, id);

		json_name_process(timeline->base + id, title, timeline->label);
	}
}

static void write_series(struct series *series, unsigned index)
{
	g_autoptr(GString) label = g_string_new("");

	if (!series->rate)
		g_string_printf(label, " [not time: 1 us is 1 tick of %s]", series->clock);
	else if (index)
		g_string_printf(label, " [%s clock]", series->clock);

	struct timeline timeline = { .base = index * CLOCK_PIDS, .label = label->str };

	start(&timeline, series->rate != 0);
	for (const struct record *record; (record = series_next(series));) {
		struct cpu *cpu = &timeline.cpus[record->cpu];

		timeline.now = MAX(timeline.now, record->time);
		if (record->lost)
			add_loss(&timeline, record, cpu);
		if (record->is_copy)
			graphs_add(timeline.graphs, record);
		else
			add_event(&timeline, record, cpu);
	}
	finish(&timeline);
}

void write_timeline(void)
{
	GPtrArray *all = series_open_all();
	bool timed = true;

	for (unsigned i = 0; i < all->len; i++)
		timed &= ((struct series *)all->pdata[i])->rate != 0;
	json_start(timed);
	for (unsigned i = 0; i < all->len; i++)
		write_series(all->pdata[i], i);
	json_finish();
}
