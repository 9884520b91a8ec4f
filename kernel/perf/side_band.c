/* The records that let a reader make sense of samples: tasks' forks, names, mappings and exits. */
#include "../mm/space.h"
#include "perf.h"
#include <kernel/mm.h>
#include <kernel/slab.h>
#include <kernel/string.h>
#include <uapi/bpf.h>
#include <uapi/mman.h>

struct note {
	bool (*is_wanted)(const struct perf_event_attr *attr, const struct note *note);
	u32 type;
	u16 misc;
	struct perf_piece fields;
	const char *name;
};

static void offer(const struct perf_member *member, const struct note *note)
{
	struct perf_event *event = member->event;

	if (perf_member_is_on(member) && perf_accepts_cpu(event, cpu_id()) &&
	    note->is_wanted(&event->attr, note))
		perf_write_note(event, note->type, note->misc, note->fields, note->name);
}

/* To the events that watch the task or this CPU. Context: perf_lock. */
static void announce_locked(const struct task_struct *task, const struct note *note)
{
	struct perf_event *event;

	preempt_disable();
	trace_for_each(member, task_local(task, perf_task).members)
		offer(member, note);
	list_for_each_entry(event, &perf_events, link) {
		if (!perf_takes_notes(&event->attr))
			break;
		if (!event->owner)
			offer(perf_member_of(event, NULL), note);
	}
	preempt_enable();
}

static void announce(const struct task_struct *task, const struct note *note)
{
	mutex_lock(&perf_lock);
	announce_locked(task, note);
	mutex_unlock(&perf_lock);
}

static bool wants_tasks(const struct perf_event_attr *attr, const struct note *note __maybe_unused)
{
	return perf_takes_notes(attr);
}

static void announce_task(u32 type, const struct task_struct *task, int parent_tgid, int parent_pid)
{
	struct {
		u32 pid, ppid, tid, ptid;
		u64 time;
	} fields = { task->tgid, parent_tgid, task->pid, parent_pid, clock_ns() };

	announce(current,
		 &(struct note){ wants_tasks, type, 0, { &fields, sizeof(fields) }, NULL });
}

static void perf_task_forked(struct task_struct *child)
{
	if (!perf_in_use())
		return;
	announce_task(PERF_RECORD_FORK, child, current->tgid, current->pid);
	if (child->mm && child->mm != current->mm)
		child->mm->code_time = clock_ns();
}

static void perf_task_exit(void)
{
	struct task_info info;

	__atomic_store_n(&task_local(current, perf_task).exited, true, __ATOMIC_SEQ_CST);
	if (!perf_in_use())
		return;
	task_get_info(current, false, &info);
	announce_task(PERF_RECORD_EXIT, current, info.ppid, info.ppid);
	perf_task_discard(current);
}

static bool wants_names(const struct perf_event_attr *attr, const struct note *note __maybe_unused)
{
	return attr->comm;
}

static void announce_name(const struct task_struct *task, u16 misc)
{
	u32 fields[] = { task->tgid, task->pid };
	char name[TASK_COMM_LEN];

	task_copy_comm(name, task);
	announce(task,
		 &(struct note){
			 wants_names, PERF_RECORD_COMM, misc, { fields, sizeof(fields) }, name });
}

static void perf_task_renamed(struct task_struct *task)
{
	if (perf_in_use())
		announce_name(task, 0);
}

static bool wants_mappings(const struct perf_event_attr *attr, const struct note *note)
{
	if (attr->mmap2 != (note->type == PERF_RECORD_MMAP2))
		return false;
	return note->misc & PERF_RECORD_MISC_MMAP_DATA ? attr->mmap_data
						       : attr->mmap || attr->mmap2;
}

/* PERF_RECORD_MMAP ends before `major`. */
struct mapping_fields {
	u32 pid, tid;
	u64 start, length, offset;
	u32 major, minor;
	u64 inode, generation;
	u32 prot, flags;
};

static void announce_region(const struct mm_region *region, char *path)
{
	struct mapping_fields fields = {
		.pid = current->tgid,
		.tid = current->pid,
		.start = region->start,
		.length = region->end - region->start,
		.offset = region->file ? (u64)region->offset : region->start,
		.prot = region->prot,
		.flags = region->shared ? MAP_SHARED : MAP_PRIVATE,
	};
	struct note note = {
		.is_wanted = wants_mappings,
		.type = PERF_RECORD_MMAP2,
		.misc = PERF_RECORD_MISC_USER |
			(region->prot & PROT_EXEC ? 0 : PERF_RECORD_MISC_MMAP_DATA),
		.fields = { &fields, sizeof(fields) },
		.name = *region->label ? region->label : "//anon",
	};

	if (region->file) {
		const struct inode *inode = region->file->f_inode;

		fields.major = MAJOR(dev_unpack(inode->i_sb->s_dev));
		fields.minor = MINOR(dev_unpack(inode->i_sb->s_dev));
		fields.inode = inode->i_ino;
		if (!path)
			note.name = "//enomem";
		else
			note.name = file_format_path(region->file, path) < 0 ? "//toolong" : path;
	}
	mutex_lock(&perf_lock);
	announce_locked(current, &note);
	note.type = PERF_RECORD_MMAP;
	note.fields.size = offsetof(struct mapping_fields, major);
	announce_locked(current, &note);
	/* A probe keeps this with an address, for its reader to find the mapping of that time. */
	if (region->prot & PROT_EXEC)
		WRITE_ONCE(current->mm->code_time, clock_ns());
	mutex_unlock(&perf_lock);
}

static void perf_task_mapped(unsigned long start, unsigned long end)
{
	struct mm_region region = { .end = start };
	char *path;

	if (!perf_in_use())
		return;
	path = kmalloc(PATH_MAX);
	while (region.end < end && mm_next_region(current->mm, region.end, &region)) {
		if (region.start < end)
			announce_region(&region, path);
		if (region.file)
			file_put(region.file);
	}
	kfree(path);
}

static void perf_task_execed(void)
{
	if (!perf_in_use())
		return;
	mutex_lock(&perf_lock);
	perf_members_exec();
	mutex_unlock(&perf_lock);
	announce_name(current, PERF_RECORD_MISC_COMM_EXEC);
	perf_task_mapped(0, USER_END);
}

TABLE_ENTRY(task_hooks) = {
	.prepare = perf_task_inherit,
	.discard = perf_task_discard,
	.forked = perf_task_forked,
	.renamed = perf_task_renamed,
	.execed = perf_task_execed,
	.mapped = perf_task_mapped,
	.exiting = perf_task_exit,
	.page_fault = perf_page_fault,
	.switch_out = perf_switch_out,
	.switch_in = perf_switch_in,
};

static bool wants_programs(const struct perf_event_attr *attr, const struct note *note)
{
	return note->type == PERF_RECORD_KSYMBOL ? attr->ksymbol : attr->bpf_event;
}

void perf_program_changed(const struct perf_program *program, bool loaded)
{
	struct {
		u64 address;
		u32 size;
		u16 type, flags;
	} symbol = { program->address, program->size, PERF_RECORD_KSYMBOL_TYPE_BPF,
		     loaded ? 0 : PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER };
	struct {
		u16 type, flags;
		u32 id;
		u8 tag[BPF_TAG_SIZE];
	} change = { loaded ? PERF_BPF_EVENT_PROG_LOAD : PERF_BPF_EVENT_PROG_UNLOAD,
		     .id = program->id };

	if (!perf_in_use())
		return;
	memcpy(change.tag, program->tag, sizeof(change.tag));
	announce(current, &(struct note){ wants_programs,
					  PERF_RECORD_KSYMBOL,
					  0,
					  { &symbol, sizeof(symbol) },
					  program->symbol });
	announce(current, &(struct note){ wants_programs,
					  PERF_RECORD_BPF_EVENT,
					  0,
					  { &change, sizeof(change) },
					  NULL });
}
