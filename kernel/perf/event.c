/* Opening, enabling and closing events. */
#include "perf.h"
#include <kernel/slab.h>
#include <kernel/syscall.h>

/* Keeps a read of a whole group within a few pages. */
#define GROUP_SIZE_MAX 1024

DEFINE_MUTEX(perf_lock);
LIST_HEAD(perf_events);
unsigned int perf_events_open, perf_epoch;
DEFINE_TASK_LOCAL(struct perf_task, perf_task);

/* A pid alone may come back as another task's. */
static u64 identity_of(const struct task_struct *task)
{
	return task ? task->start_time * PID_MAX + task->pid : 0;
}

static int check_leader(const struct perf_event *leader, const struct perf_event *event,
			const struct task_struct *task)
{
	unsigned int size = 0;

	if (leader->leader != leader || leader->cpu != event->cpu ||
	    leader->attr.inherit != event->attr.inherit || event->attr.pinned ||
	    event->attr.exclusive || !task != !leader->owner || !perf_member_of(leader, task))
		return -EINVAL;
	for_each_in_group(each, leader->leader)
		size++;
	return size < GROUP_SIZE_MAX ? 0 : -E2BIG;
}

static void join_group(struct perf_event *event, struct perf_event *leader)
{
	struct perf_event **link = &leader->next_sibling;

	while (*link)
		link = &(*link)->next_sibling;
	*link = event;
	event->leader = leader;
}

/* A leader's siblings each go on alone. */
static void leave_group(struct perf_event *event)
{
	struct perf_event **link = &event->leader->next_sibling;
	struct perf_member *member;

	while (event->leader == event && *link) {
		struct perf_event *sibling = *link;

		*link = sibling->next_sibling;
		sibling->leader = sibling;
		sibling->next_sibling = NULL;
		list_for_each_entry(member, &sibling->members, link)
			WRITE_ONCE(member->leader, NULL);
		perf_event_sync(sibling);
	}
	while (*link && *link != event)
		link = &(*link)->next_sibling;
	if (*link)
		*link = event->next_sibling;
	event->next_sibling = NULL;
}

static int add_first_member(struct perf_event *event, struct task_struct *task)
{
	struct perf_member *member;

	/*
	 * perf_events_open is already incremented, so a task that exits after this test will take
	 * perf_lock.
	 */
	if (task && __atomic_load_n(&task_local(task, perf_task).exited, __ATOMIC_SEQ_CST))
		return -ESRCH;
	member = perf_member_create(event, task);
	if (!member)
		return -ENOMEM;
	member->enable_on_exec = event->attr.enable_on_exec;
	return 0;
}

/* `task` and `leader` may be NULL. Context: perf_lock. */
static struct perf_event *perf_event_create(const struct perf_event_attr *attr,
					    struct task_struct *task, int cpu,
					    struct perf_event *leader)
{
	static u64 last_id;
	struct perf_event *event = kzalloc(sizeof(*event) + cpu_count * sizeof(event->slots[0]));
	int err;

	if (!event)
		return ERR_PTR(-ENOMEM);
	*event = (struct perf_event){ .attr = *attr,
				      .id = ++last_id,
				      .cpu = cpu,
				      .owner = identity_of(task),
				      .tgid = task ? task->tgid : 0,
				      .leader = event };
	event->period = perf_period_of(event, attr->sample_period);
	INIT_LIST_HEAD(&event->members);
	perf_slots_init(event);
	(perf_takes_notes(attr) ? list_add : list_add_tail)(&event->link, &perf_events);
	if (!perf_in_use())
		WRITE_ONCE(perf_epoch, perf_epoch + 1);
	__atomic_add_fetch(&perf_events_open, 1, __ATOMIC_SEQ_CST);
	__atomic_add_fetch(&task_watchers, 1, __ATOMIC_SEQ_CST);
	perf_switches_join(event);

	err = leader ? check_leader(leader, event, task) : 0;
	if (!err && leader)
		join_group(event, leader);
	if (!err)
		err = perf_source_join(event);
	if (!err)
		err = add_first_member(event, task);
	if (err) {
		perf_event_destroy(event);
		return ERR_PTR(err);
	}
	if (!attr->disabled)
		perf_event_enable(event, true);
	return event;
}

void perf_event_enable(struct perf_event *event, bool on)
{
	struct perf_member *member;

	list_for_each_entry(member, &event->members, link)
		WRITE_ONCE(member->enabled, on);
	if (event->leader != event) {
		perf_event_sync(event);
		return;
	}
	for_each_in_group(each, event)
		perf_event_sync(each);
}

void perf_event_destroy(struct perf_event *event)
{
	struct perf_member *member, *next;

	leave_group(event);
	perf_event_enable(event, false);
	list_for_each_entry(member, &event->members, link)
		perf_member_unlink(member);
	perf_source_leave(event);
	perf_switches_leave(event);
	list_for_each_entry_safe(member, next, &event->members, link)
		kfree(member);
	perf_ring_put(event->ring);
	trace_filter_free(event->filter);
	list_del(&event->link);
	kfree(event);
	__atomic_sub_fetch(&task_watchers, 1, __ATOMIC_SEQ_CST);
	__atomic_sub_fetch(&perf_events_open, 1, __ATOMIC_SEQ_CST);
}

static long open_file(const struct perf_event_attr *attr, struct task_struct *task, int cpu,
		      const struct file *group, bool close_on_exec)
{
	struct file *file = file_create_anonymous("anon_inode:[perf_event]", 0600, &perf_file_ops,
						  NULL, O_RDWR);
	struct perf_event *event;

	if (!file)
		return -ENOMEM;
	mutex_lock(&perf_lock);
	event = perf_event_create(attr, task, cpu, group ? group->private : NULL);
	mutex_unlock(&perf_lock);
	if (IS_ERR(event)) {
		file_put(file);
		return PTR_ERR(event);
	}
	file->private = event;
	return fd_install(file, close_on_exec);
}

static int check_target(int pid, int cpu, unsigned long flags)
{
	if (flags & ~(PERF_FLAG_FD_CLOEXEC | PERF_FLAG_FD_NO_GROUP)) {
		syscall_unsupported(
			"perf_event_open: PERF_FLAG_FD_OUTPUT and PERF_FLAG_PID_CGROUP");
		return -EINVAL;
	}
	if (cpu < PERF_ANY_CPU || cpu >= (int)cpu_count || (pid == -1 && cpu == PERF_ANY_CPU))
		return -EINVAL;
	return 0;
}

SYSCALL_DEFINE5(perf_event_open, struct perf_event_attr __user *, attr_uptr, int, pid, int, cpu,
		int, group_fd, unsigned long, flags)
{
	struct perf_event_attr attr;
	struct file *group = NULL;
	struct task_struct *task = NULL;
	long result = capable(CAP_PERFMON) ? check_target(pid, cpu, flags) : -EACCES;

	if (!result)
		result = perf_attributes_import(&attr, attr_uptr);
	if (!result && group_fd != -1 && !(group = perf_file_get(group_fd)))
		result = -EBADF;
	if (!result && pid != -1 && !(task = task_find(pid ?: current->pid)))
		result = -ESRCH;
	if (!result)
		result = open_file(&attr, task, cpu, flags & PERF_FLAG_FD_NO_GROUP ? NULL : group,
				   flags & PERF_FLAG_FD_CLOEXEC);
	if (task)
		task_put(task);
	if (group)
		file_put(group);
	return result;
}
