/* The strings that records give by address or by number. */
#include <trace/legend.h>
#include <trace/recovery.h>

struct trace_legend trace_legend;

void trace_name_syscalls(const char *const *names, size_t count)
{
	trace_legend.syscalls = names;
	trace_publish(trace_legend.syscall_count, count);
	trace_recovery_add("syscalls", (uintptr_t)names);
	trace_recovery_add("syscalls.count", count);
}

void trace_show_printk_formats(struct trace_text *text)
{
	uint32_t size = trace_acquire(trace_legend.formats_size);

	for (uint32_t at = 0; at < size; at++) {
		const char *formats = trace_legend.formats;

		trace_printf(text, "0x%zx : \"", (size_t)(uintptr_t)&formats[at]);
		for (; formats[at]; at++) {
			if (formats[at] == '"')
				trace_putc(text, '\\');
			trace_put_escaped(text, &formats[at], 1);
		}
		trace_puts(text, "\"\n");
	}
}
