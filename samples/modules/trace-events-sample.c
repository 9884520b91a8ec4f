/*
 * Makes the event of trace-events-sample.h, and fires it for each write to a file:
 *
 *	modprobe trace-events-sample
 *	echo sample_message > /sys/kernel/tracing/set_event
 *	echo route 66 > /proc/trace-events-sample
 *	cat /sys/kernel/tracing/trace
 */
#include <kernel/module.h>

/* In exactly one file of the module, and after every other header. */
#define CREATE_TRACE_POINTS
#include "trace-events-sample.h"

#define FILE_NAME "trace-events-sample"
#define MESSAGE_SIZE 128

static unsigned int classify(const char *text)
{
	unsigned int flags = 0;

	for (; *text; text++) {
		if (*text == ' ')
			flags |= SAMPLE_HAS_SPACE;
		else if (*text >= '0' && *text <= '9')
			flags |= SAMPLE_HAS_DIGIT;
	}
	return flags;
}

static long sample_write(struct file *file, struct io *io, s64 *pos)
{
	char text[MESSAGE_SIZE] = "";
	size_t size = io->size;

	if (size >= sizeof(text))
		return -EMSGSIZE;
	if (io_copy_in(io, text, size))
		return -EFAULT;
	text[strcspn(text, "\n")] = '\0';

	/* The test is a NOP too, and saves working out an argument that nobody wants. */
	if (trace_sample_message_enabled())
		trace_sample_message(text, classify(text), sample_write);
	return (long)size;
}

static const struct file_ops sample_ops = { .write = sample_write };

static int __init sample_init(void)
{
	return proc_create(FILE_NAME, 0200, &sample_ops);
}

static void __exit sample_exit(void)
{
	proc_remove(FILE_NAME);
}

module_init(sample_init);
module_exit(sample_exit);
MODULE_DESCRIPTION("Defines an event with every kind of field");
MODULE_LICENSE("Dual MIT/GPL");
