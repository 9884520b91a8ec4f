#include "tasks.h"

#include "marker.h"
#include "process.h"

#define TASK_NAME_LENGTH 15
#define GUEST_CLONE_THREAD 0x10000

struct task {
	char *name; /* NULL until it is learnt or asked for */
	int pid, process;
	bool has_id;
	int id;
	bool is_cloning;
	int64_t clone_flags;
};

struct tasks {
	GHashTable *by_pid; /* the present holder of each */
	GHashTable *by_id;
	int spare_id; /* those above it are taken */
};

/* The fields in which an event names tasks. Unlike the file's list of names, they hold any byte. */
static const struct {
	const char *event, *pid, *name;
} namings[] = {
	{ "sched_switch", "prev_pid", "prev_comm" }, { "sched_switch", "next_pid", "next_comm" },
	{ "sched_waking", "pid", "comm" },	     { "sched_wakeup", "pid", "comm" },
	{ "sched_process_exit", "pid", "comm" },     { "task_newtask", "pid", "comm" },
	{ "task_rename", "pid", "newcomm" },
};

struct tasks *tasks_new(void)
{
	struct tasks *tasks = g_new(struct tasks, 1);

	tasks->by_pid = g_hash_table_new(NULL, NULL);
	tasks->by_id = g_hash_table_new(NULL, NULL);
	tasks->spare_id = PID_LIMIT - 1;
	return tasks;
}

static struct task *task_of(struct tasks *tasks, int pid)
{
	void *key = GINT_TO_POINTER(pid), *process;
	struct task *task = g_hash_table_lookup(tasks->by_pid, key);

	if (task)
		return task;
	task = g_new0(struct task, 1);
	task->pid = pid;
	task->process = g_hash_table_lookup_extended(recording.processes, key, NULL, &process)
				? GPOINTER_TO_INT(process)
				: pid;
	task->name = pid == IDLE ? g_strdup("<idle>") : NULL;
	g_hash_table_insert(tasks->by_pid, key, task);
	return task;
}

static void set_name(struct tasks *tasks, int pid, const char *name)
{
	struct task *task = task_of(tasks, pid);

	if (pid == IDLE || (task->name && equal(task->name, name)))
		return;
	g_free(task->name);
	task->name = g_strdup(name);
}

/* Execution renames a task too, and task_rename may not have been recorded. */
static void learn_program(struct tasks *tasks, const struct record *record)
{
	const char *path = record_text(record, "filename");

	if (!path)
		return;

	const char *slash = strrchr(path, '/');
	g_autoptr(GString) name = g_string_new("");

	append_decoded(name, slash ? slash + 1 : path, TASK_NAME_LENGTH);
	set_name(tasks, record->pid, name->str);
}

/* The file's list knows only the last task to have had a pid, and trace-cmd writes none. */
static void learn_child(struct tasks *tasks, const struct record *record, const char *field,
			int64_t flags)
{
	int64_t child;

	if (record_number(record, field, &child) && (int)child != IDLE)
		task_of(tasks, child)->process =
			flags & GUEST_CLONE_THREAD ? task_of(tasks, record->pid)->process : child;
}

/* A new task has not run, so one that has an id already held the pid before it. */
static void learn_birth(struct tasks *tasks, const struct record *record, const char *field)
{
	int64_t child;

	if (record_number(record, field, &child) && (int)child != IDLE &&
	    task_of(tasks, child)->has_id)
		g_hash_table_remove(tasks->by_pid, GINT_TO_POINTER((int)child));
}

void tasks_learn(struct tasks *tasks, const struct record *record)
{
	const char *event = record->format->name, *name;
	int64_t pid, flags;

	if (equal(event, "task_newtask"))
		learn_birth(tasks, record, "pid");
	else if (equal(event, "sched_process_fork"))
		learn_birth(tasks, record, "child_pid");
	for (size_t i = 0; i < G_N_ELEMENTS(namings); i++) {
		if (!equal(event, namings[i].event) || !record_number(record, namings[i].pid, &pid))
			continue;
		name = record_text(record, namings[i].name);
		if (name)
			set_name(tasks, pid, name);
	}

	struct task *task = task_of(tasks, record->pid);

	if (equal(event, "sched_process_exec")) {
		learn_program(tasks, record);
	} else if (equal(event, "task_newtask") && record_number(record, "clone_flags", &flags)) {
		learn_child(tasks, record, "pid", flags);
	} else if (equal(event, "sys_enter_clone")) {
		task->is_cloning = record_number(record, "clone_flags", &task->clone_flags);
	} else if (equal(event, "sys_exit_clone")) {
		task->is_cloning = false;
	} else if (equal(event, "sched_process_fork") && task->is_cloning) {
		task->is_cloning = false;
		learn_child(tasks, record, "child_pid", task->clone_flags);
	}
}

static const char *name_of(struct task *task)
{
	if (!task->name)
		task->name =
			g_strdup(text_intern(tep_data_comm_from_pid(recording.tep, task->pid)));
	return task->name;
}

const char *tasks_name(struct tasks *tasks, int pid)
{
	return name_of(task_of(tasks, pid));
}

int tasks_id(struct tasks *tasks, int pid)
{
	struct task *task = task_of(tasks, pid);

	if (task->has_id)
		return task->id;
	task->id = pid;
	while (g_hash_table_contains(tasks->by_id, GINT_TO_POINTER(task->id))) {
		if (!tasks->spare_id)
			fail(FAILED, "a timeline has room for %d tasks", PID_LIMIT);
		task->id = tasks->spare_id--;
	}
	task->has_id = true;
	g_hash_table_insert(tasks->by_id, GINT_TO_POINTER(task->id), task);
	return task->id;
}

int tasks_process_id(struct tasks *tasks, int pid)
{
	return tasks_id(tasks, task_of(tasks, pid)->process);
}

char *tasks_title(struct tasks *tasks, int id)
{
	struct task *task = g_hash_table_lookup(tasks->by_id, GINT_TO_POINTER(id));

	return id == task->pid ? g_strdup(name_of(task))
			       : g_strdup_printf("%s (pid %d)", name_of(task), task->pid);
}
