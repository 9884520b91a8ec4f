/*
 * Which tasks an event watches. A member needs no reference to its task: a task removes its members
 * before it ends.
 */
#include "perf.h"
#include <kernel/slab.h>

struct perf_member *perf_member_of(const struct perf_event *event, const struct task_struct *task)
{
	struct perf_member *member;

	if (!event->owner)
		return list_empty(&event->members)
			       ? NULL
			       : list_first_entry(&event->members, struct perf_member, link);
	member = trace_acquire(task_local(task, perf_task).members);
	while (member && member->event != event)
		member = trace_acquire(member->next);
	return member;
}

/* It goes last, so a leader is always ahead of its siblings. */
struct perf_member *perf_member_create(struct perf_event *event, struct task_struct *task)
{
	struct perf_member *member = kzalloc(sizeof(*member)), **link;

	if (!member)
		return NULL;
	member->event = event;
	member->task = task;
	if (event->leader != event)
		member->leader = perf_member_of(event->leader, task);
	list_add_tail(&member->link, &event->members);
	if (task) {
		for (link = &task_local(task, perf_task).members; *link; link = &(*link)->next)
			continue;
		trace_publish(*link, member);
	}
	return member;
}

void perf_member_unlink(struct perf_member *member)
{
	struct perf_member **link;

	if (!member->task)
		return;
	for (link = &task_local(member->task, perf_task).members; *link != member;
	     link = &(*link)->next)
		continue;
	trace_publish(*link, member->next);
}

/* The task is the current one, or has never run: so no other CPU is looking at its members. */
static void perf_members_remove(struct task_struct *task)
{
	struct perf_member *member = task_local(task, perf_task).members, *next;

	if (!member)
		return;
	trace_for_each(each, member)
		WRITE_ONCE(each->enabled, false);
	if (task == current)
		perf_slots_refresh();
	trace_publish(task_local(task, perf_task).members, NULL);
	for (; member; member = next) {
		next = member->next;
		list_del(&member->link);
		kfree(member);
	}
	wake_up(&perf_readers); /* an event that has no member left is hung up */
}

void perf_members_exec(void)
{
	trace_for_each(member, task_local(current, perf_task).members) {
		if (member->enable_on_exec)
			WRITE_ONCE(member->enabled, true);
		member->enable_on_exec = false;
	}
	perf_slots_refresh();
}

static int inherit_members(struct task_struct *child, bool is_thread)
{
	trace_for_each(member, task_local(current, perf_task).members) {
		const struct perf_event_attr *attr = &member->event->leader->attr;
		struct perf_member *copy;

		if (!attr->inherit || (attr->inherit_thread && !is_thread))
			continue;
		copy = perf_member_create(member->event, child);
		if (!copy)
			return -ENOMEM;
		copy->enabled = member->enabled;
		copy->enable_on_exec = member->enable_on_exec;
	}
	return 0;
}

int perf_task_inherit(struct task_struct *child, bool is_thread)
{
	int err;

	if (!READ_ONCE(task_local(current, perf_task).members))
		return 0;
	mutex_lock(&perf_lock);
	err = inherit_members(child, is_thread);
	mutex_unlock(&perf_lock);
	return err;
}

void perf_task_discard(struct task_struct *child)
{
	if (!perf_in_use())
		return;
	mutex_lock(&perf_lock);
	perf_members_remove(child);
	mutex_unlock(&perf_lock);
}
