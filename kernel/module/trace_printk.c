/* A module's own lines in the trace. */
#include <kernel/compiler.h>
#include <kernel/tracing.h>
#include <trace/instance.h>
#include <trace/marker.h>
#include <trace/print.h>
#include <trace/text.h>

#define PRINTK_LINE_MAX 256

TRACE_ENTRANCE void trace_printk(const char *format, ...)
{
	char line[PRINTK_LINE_MAX];
	va_list arguments;
	size_t length;

	va_start(arguments, format);
	length = trace_vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	trace_marker_write(trace_instances, RETURN_ADDRESS(), line, min(length, sizeof(line) - 1));
}
