/* Starting, stopping and printing, each in one call. */
#include <trace/enable.h>
#include <trace/print.h>
#include <trace/reader.h>
#include <trace/ready.h>
#include <trace/recovery.h>
#include <trace/unit.h>

#ifndef TRACE_NAME_COUNT
#define TRACE_NAME_COUNT 256
#endif

int trace_start(unsigned kib)
{
	static struct trace_unit unit = TRACE_UNIT_OF_IMAGE;
	static struct trace_name names[TRACE_NAME_COUNT];
	struct trace_instance *instance;
	int err;

	trace_port_lock();
	if (!trace_names.count)
		trace_names = (struct trace_names){ names, TRACE_COUNT(names) };
	err = trace_events ? -TRACE_EEXIST : trace_init(&unit);
	if (!err)
		err = trace_printk_init();
	if (!err)
		err = trace_instance_create("", kib, &instance);
	if (!err)
		err = trace_enable_system(instance, NULL, true);
	if (!err)
		trace_recovery_init();
	trace_port_unlock();
	return err;
}

TRACE_NOTRACE void trace_stop(void)
{
	for (struct trace_instance *instance = trace_acquire(trace_instances); instance;
	     instance = trace_acquire(instance->next))
		trace_set_recording(instance, false);
}

void trace_dump(void (*write)(const char *bytes, size_t length))
{
	/* Under the lock, and too large for a small stack. */
	static struct trace_reader reader;
	static char line[TRACE_LINE_MAX];
	struct trace_text text = trace_text_on(line, sizeof(line));

	trace_port_lock();
	if (trace_instances) {
		trace_reader_open(&reader, trace_instances, TRACE_ALL_CPUS, TRACE_READ_LIVE);
		for (; trace_reader_next(&reader, &text); text.length = 0)
			write(line, text.length);
	}
	trace_port_unlock();
}
