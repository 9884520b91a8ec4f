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
void show_escaped(struct text *text, const char *name, const char *newline);

text_show_fn task_stat_show, task_status_show, task_comm_show;
text_show_fn task_cmdline_show, task_fail_nth_show;
int task_comm_store(struct file *file, const char *value);
int task_fail_nth_store(struct file *file, const char *value);

#endif
