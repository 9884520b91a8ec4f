/* The text of the files under /proc/PID. */
#include "proc.h"

#include <kernel/device.h>
#include <kernel/task.h>
#include <kernel/task_hooks.h>
#include <kernel/tty.h>
#include <trace/parse.h>

#define STAT_SIGNALS 0x7fffffffUL /* stat has room for only the classic signals */

int show_subject(struct file *file, struct text *text,
		 int (*show)(const struct subject *subject, struct text *text))
{
	struct subject subject;
	int err = subject_get(file, &subject);

	if (err)
		return err;
	err = show(&subject, text);
	subject_put(&subject);
	return err;
}

struct mm_usage usage_of(const struct subject *subject)
{
	struct mm_usage usage = { 0 };

	if (subject->mm)
		mm_get_usage(subject->mm, &usage);
	return usage;
}

/* The 52 fields of proc(5). Those that count what this kernel does not have are 0. */
static int show_stat(const struct subject *subject, struct text *text)
{
	const struct task_info *info = &subject->info;
	struct mm_usage usage = usage_of(subject);
	struct mm_layout layout = subject->inspectable ? usage.layout : (struct mm_layout){ 0 };

	text_printf(text, "%d (%s) %c %d %d %d %u %d %u %lu 0 0 0 ", info->pid, info->comm,
		    info->state, info->ppid, info->pgid, info->sid, info->tty ? SERIAL_DEVICE : 0,
		    info->tty ? tty_foreground_group(info->tty) : -1, info->flags,
		    info->usage.minor_faults);
	text_printf(text, "%ld %ld %ld %ld %d %d %u 0 %ld ", ns_to_clock_ticks(info->usage.user_ns),
		    ns_to_clock_ticks(info->usage.system_ns),
		    ns_to_clock_ticks(info->children_user_ns),
		    ns_to_clock_ticks(info->children_system_ns), info->prio - MAX_RT_PRIO,
		    info->nice, info->threads, ns_to_clock_ticks(info->start_ns));
	text_printf(text, "%lu %lu %lu %lu %lu %lu 0 0 ", usage.mapped_pages * PAGE_SIZE,
		    usage.resident_pages, ULONG_MAX, layout.start_code, layout.end_code,
		    layout.start_stack);
	text_printf(text, "%lu %lu %lu %lu 0 0 0 %d %u %u %u 0 0 0 ", info->pending & STAT_SIGNALS,
		    info->blocked & STAT_SIGNALS, info->ignored & STAT_SIGNALS,
		    info->caught & STAT_SIGNALS, info->pid == info->tgid ? SIGCHLD : -1, info->cpu,
		    info->rt_priority, info->policy);
	text_printf(text, "%lu %lu %lu %lu %lu %lu %lu 0\n", layout.start_data, layout.end_data,
		    layout.start_brk, layout.arg_start, layout.arg_end, layout.env_start,
		    layout.env_end);
	return 0;
}

int task_stat_show(struct file *file, struct text *text)
{
	return show_subject(file, text, show_stat);
}

static int show_comm(const struct subject *subject, struct text *text)
{
	text_printf(text, "%s\n", subject->info.comm);
	return 0;
}

int task_comm_show(struct file *file, struct text *text)
{
	return show_subject(file, text, show_comm);
}

int task_comm_store(struct file *file, const char *value)
{
	struct task_struct *task = task_find((int)file->f_inode->index);
	int err = -EINVAL;

	if (!task)
		return -ESRCH;
	if (task->process == current->process) {
		task_set_comm(task, value);
		task_hooks_call(renamed, task);
		err = 0;
	}
	task_put(task);
	return err;
}

int task_fail_nth_show(struct file *file, struct text *text)
{
	struct task_struct *task = task_find((int)file->f_inode->index);

	if (!task)
		return -ESRCH;
	text_printf(text, "%u\n", READ_ONCE(task->fail_nth));
	task_put(task);
	return 0;
}

int task_fail_nth_store(struct file *file, const char *value)
{
	struct task_struct *task;
	u64 nth;
	int err = 0;

	if (trace_parse_number(trace_span_of(value), 0, &nth, &(struct trace_error){ 0 }) ||
	    nth > INT_MAX)
		return -EINVAL;
	task = task_find((int)file->f_inode->index);
	if (!task)
		return -ESRCH;
	if (task->process == current->process)
		WRITE_ONCE(task->fail_nth, (unsigned int)nth);
	else
		err = -EPERM;
	task_put(task);
	return err;
}

void show_memory(struct text *text, struct mm_struct *mm, unsigned long start, unsigned long end)
{
	char chunk[256];

	for (size_t size = sizeof(chunk); start < end && size == sizeof(chunk); start += size) {
		size = mm_read(mm, start, chunk, min(end - start, sizeof(chunk)));
		text_append(text, chunk, size);
	}
}

static int show_cmdline(const struct subject *subject, struct text *text)
{
	struct mm_usage usage = usage_of(subject);

	show_memory(text, subject->mm, usage.layout.arg_start, usage.layout.arg_end);
	return 0;
}

int task_cmdline_show(struct file *file, struct text *text)
{
	return show_subject(file, text, show_cmdline);
}
