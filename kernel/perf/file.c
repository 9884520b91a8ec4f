/* An event's descriptor. */
#include "perf.h"
#include <kernel/poll.h>
#include <kernel/printk.h>
#include <kernel/slab.h>
#include <kernel/syscall.h>
#include <kernel/text.h>

struct file *perf_file_get(int fd)
{
	struct file *file = fd_get(fd);

	if (file && file->ops != &perf_file_ops) {
		file_put(file);
		return NULL;
	}
	return file;
}

static void perf_release(struct file *file)
{
	struct perf_event *event = file->private;
	struct perf_runner *program;

	if (!event)
		return;
	program = event->program;
	mutex_lock(&perf_lock);
	perf_event_destroy(event);
	mutex_unlock(&perf_lock);
	if (program)
		perf_programs->put(program);
}

static void put_if(struct text *values, bool wanted, u64 value)
{
	if (wanted)
		text_append(values, &value, sizeof(value));
}

static void put_times(struct text *values, u64 format, struct perf_totals totals)
{
	put_if(values, format & PERF_FORMAT_TOTAL_TIME_ENABLED, totals.enabled_ns);
	put_if(values, format & PERF_FORMAT_TOTAL_TIME_RUNNING, totals.running_ns);
}

static void put_event(struct text *values, u64 format, struct perf_event *event)
{
	struct perf_totals totals = perf_event_totals(event);

	put_if(values, true, totals.count - event->count_at_reset);
	if (!(format & PERF_FORMAT_GROUP))
		put_times(values, format, totals);
	put_if(values, format & PERF_FORMAT_ID, event->id);
	put_if(values, format & PERF_FORMAT_LOST, trace_load(event->lost));
}

static void put_group(struct text *values, u64 format, struct perf_event *leader)
{
	u64 size = 0;

	for_each_in_group(each, leader)
		size++;
	put_if(values, true, size);
	put_times(values, format, perf_event_totals(leader));
	for_each_in_group(each, leader)
		put_event(values, format, each);
}

static long perf_read(struct file *file, struct io *io, s64 *pos __maybe_unused)
{
	struct perf_event *event = file->private;
	struct text *values = kzalloc(sizeof(*values));
	u64 format = event->attr.read_format;
	long result;

	if (!values)
		return -ENOMEM;
	mutex_lock(&perf_lock);
	if (format & PERF_FORMAT_GROUP)
		put_group(values, format, event->leader);
	else
		put_event(values, format, event);
	mutex_unlock(&perf_lock);
	if (values->failed)
		result = -ENOMEM;
	else if (values->length > io->size)
		result = -ENOSPC;
	else
		result = io_copy_out(io, values->data, values->length) ?: (long)values->length;
	text_free(values);
	return result;
}

static unsigned perf_poll(struct file *file, struct poll_table *table)
{
	struct perf_event *event = file->private;
	unsigned state = POLLHUP;

	poll_wait(table, &perf_readers);
	mutex_lock(&perf_lock);
	if (event->ring && !list_empty(&event->members))
		state = perf_ring_has_news(event->ring) ? POLLIN : 0;
	mutex_unlock(&perf_lock);
	return state;
}

static struct vm_object *perf_mmap(struct file *file, struct map_request *request)
{
	struct vm_object *object;

	mutex_lock(&perf_lock);
	object = perf_ring_map(file->private, request);
	mutex_unlock(&perf_lock);
	return object;
}

static void perf_mmap_failed(struct file *file)
{
	mutex_lock(&perf_lock);
	perf_ring_map_failed(file->private);
	mutex_unlock(&perf_lock);
}

static void apply_switch(struct perf_event *event, unsigned command)
{
	if (command == PERF_EVENT_IOC_RESET)
		event->count_at_reset = perf_event_totals(event).count;
	else
		perf_event_enable(event, command == PERF_EVENT_IOC_ENABLE);
}

/* The leader is enabled last and disabled first, so that the group starts and stops together. */
static long set_switch(struct perf_event *event, unsigned command, unsigned long flags)
{
	mutex_lock(&perf_lock);
	if (flags & PERF_IOC_FLAG_GROUP)
		event = event->leader;
	if (command != PERF_EVENT_IOC_ENABLE)
		apply_switch(event, command);
	for_each_in_group(each, flags & PERF_IOC_FLAG_GROUP ? event->next_sibling : NULL)
		apply_switch(each, command);
	if (command == PERF_EVENT_IOC_ENABLE)
		apply_switch(event, command);
	mutex_unlock(&perf_lock);
	return 0;
}

static long set_period(struct perf_event *event, const u64 __user *source)
{
	u64 period;

	if (get_user(period, source))
		return -EFAULT;
	period = perf_period_of(event, period);
	if (!period || !event->attr.sample_period)
		return -EINVAL;
	mutex_lock(&perf_lock);
	WRITE_ONCE(event->period, period);
	perf_event_sync(event);
	mutex_unlock(&perf_lock);
	return 0;
}

static long set_output(struct perf_event *event, int fd)
{
	struct file *target = fd == -1 ? NULL : perf_file_get(fd);
	int err;

	if (fd != -1 && !target)
		return -EBADF;
	mutex_lock(&perf_lock);
	err = perf_ring_redirect(event, target ? target->private : NULL);
	mutex_unlock(&perf_lock);
	if (target)
		file_put(target);
	return err;
}

static int replace_filter(struct perf_event *event, const char *text)
{
	struct trace_filter *filter, *old = event->filter;
	struct trace_error error = { 0 };
	int err;

	trace_port_lock();
	err = trace_filter_compile(event->source->tap.event, trace_span_of(text), &filter, &error);
	trace_port_unlock();
	if (err == -EINVAL)
		pr_info("perf: %s, at column %ld of the filter: %s", error.cause,
			(error.at ?: text) - text + 1, text);
	if (err)
		return err;
	trace_publish(event->filter, filter);
	if (old)
		synchronize_rcu();
	trace_filter_free(old);
	return 0;
}

static long set_filter(struct perf_event *event, const char __user *source)
{
	char *text;
	long result;

	if (!perf_has_records(event))
		return -EINVAL;
	text = kmalloc(TRACE_FILTER_TEXT_MAX + 1);
	result = text ? strncpy_from_user(text, source, TRACE_FILTER_TEXT_MAX + 1) : -ENOMEM;
	if (result > TRACE_FILTER_TEXT_MAX)
		result = -EINVAL;
	if (result >= 0) {
		mutex_lock(&perf_lock);
		result = replace_filter(event, text);
		mutex_unlock(&perf_lock);
	}
	kfree(text);
	return result;
}

static long pause_output(struct perf_event *event, bool paused)
{
	long err;

	mutex_lock(&perf_lock);
	err = event->ring ? 0 : -EINVAL;
	if (!err)
		perf_ring_pause(event->ring, paused);
	mutex_unlock(&perf_lock);
	return err;
}

static long perf_ioctl(struct file *file, unsigned command, unsigned long argument)
{
	struct perf_event *event = file->private;

	switch (command) {
	case PERF_EVENT_IOC_ENABLE:
	case PERF_EVENT_IOC_DISABLE:
	case PERF_EVENT_IOC_RESET:
		return set_switch(event, command, argument);
	case PERF_EVENT_IOC_PERIOD:
		return set_period(event, (const u64 __user *)argument);
	case PERF_EVENT_IOC_SET_OUTPUT:
		return set_output(event, (int)argument);
	case PERF_EVENT_IOC_SET_FILTER:
		return set_filter(event, (const char __user *)argument);
	case PERF_EVENT_IOC_SET_BPF:
		return perf_event_set_program(event, (int)argument);
	case PERF_EVENT_IOC_ID:
		return put_user(event->id, (u64 __user *)argument);
	case PERF_EVENT_IOC_PAUSE_OUTPUT:
		return pause_output(event, argument);
	case PERF_EVENT_IOC_REFRESH:
		syscall_unsupported("PERF_EVENT_IOC_REFRESH");
		return -EINVAL;
	default:
		return -ENOTTY;
	}
}

const struct file_ops perf_file_ops = {
	.release = perf_release,
	.read = perf_read,
	.poll = perf_poll,
	.ioctl = perf_ioctl,
	.mmap = perf_mmap,
	.mmap_failed = perf_mmap_failed,
};
