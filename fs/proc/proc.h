/* What the files of proc share. */
#ifndef FS_PROC_H
#define FS_PROC_H

#include <kernel/node.h>

#include <kernel/mm.h>
#include <kernel/task.h>

static inline unsigned long pages_to_kib(unsigned long pages)
{
	return pages * (PAGE_SIZE / KiB);
}

/* sysctl.c */
extern const struct node proc_sys_nodes[];

/* task_dirs.c: the numbered directories. */

extern const struct node proc_process_nodes[];
#define PROC_THREAD_NODES (proc_process_nodes + 1)

/* Adds a file to the directory of every process and thread. */
#define TASK_NODE_ADD(...)                         \
	NODE_ADD(proc_process_nodes, __VA_ARGS__); \
	NODE_ADD(PROC_THREAD_NODES, __VA_ARGS__)

int proc_pid_lookup(struct inode *dir, const char *name, struct inode **found);
int process_readdir(struct inode *dir, struct dir_cursor *cursor);

/* What a file under /proc/PID describes, as of one moment. */
struct subject {
	struct task_info info;
	struct mm_struct *mm; /* NULL once the task has exited */
	bool inspectable;     /* its addresses and files may be shown to the current task */
};

/* Returns 0, or -ESRCH if the task is gone. */
int subject_get(const struct file *file, struct subject *subject);
void subject_put(struct subject *subject);

/* task_files.c */

int show_subject(struct file *file, struct text *text,
		 int (*show)(const struct subject *subject, struct text *text));
struct mm_usage usage_of(const struct subject *subject);
void show_memory(struct text *text, struct mm_struct *mm, unsigned long start, unsigned long end);

text_show_fn task_stat_show, task_comm_show;
text_show_fn task_cmdline_show, task_fail_nth_show;
int task_comm_store(struct file *file, const char *value);
int task_fail_nth_store(struct file *file, const char *value);

/* task_status.c */
void show_escaped(struct text *text, const char *name, const char *newline);

#endif
