#include "tasks.h"

#define TASK_NAME_LENGTH 15
#define GUEST_CLONE_THREAD 0x10000

struct task {
	char *name; /* NULL until it is learnt or asked for */
	int process;
	bool is_cloning;
	int64_t clone_flags;
};

struct tasks {
	GHashTable *by_pid;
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
	return tasks;
}

static struct task *task_of(struct tasks *tasks, int pid)
{
	void *key = GINT_TO_POINTER(pid), *process;
	struct task *task = g_hash_table_lookup(tasks->by_pid, key);

	if (task)
		return task;
	task = g_new0(struct task, 1);
	task->process = g_hash_table_lookup_extended(recording.processes, key, NULL, &process)
				? GPOINTER_TO_INT(process)
				: pid;
	task->name = pid == IDLE ? g_ref_string_new("<idle>") : NULL;
	g_hash_table_insert(tasks->by_pid, key, task);
	return task;
}

static void set_name(struct tasks *tasks, int pid, const char *name)
{
	struct task *task = task_of(tasks, pid);

	if (pid == IDLE || (task->name && equal(task->name, name)))
		return;
	g_clear_pointer(&task->name, g_ref_string_release);
	task->name = g_ref_string_new(name);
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

	if (record_number(record, field, &child) && child)
		task_of(tasks, child)->process =
			flags & GUEST_CLONE_THREAD ? tasks_process(tasks, record->pid) : child;
}

void tasks_learn(struct tasks *tasks, const struct record *record)
{
	const char *event = record->format->name, *name;
	int64_t pid, flags;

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

int tasks_process(struct tasks *tasks, int pid)
{
	return task_of(tasks, pid)->process;
}

char *tasks_name(struct tasks *tasks, int pid)
{
	struct task *task = task_of(tasks, pid);

	if (!task->name)
		task->name =
			g_ref_string_new(text_intern(tep_data_comm_from_pid(recording.tep, pid)));
	return task->name;
}
