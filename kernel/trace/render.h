/* Text that is kept, rather than shown at once. */
#ifndef TRACE_RENDER_H
#define TRACE_RENDER_H

#include <trace/port.h>
#include <trace/text.h>

/* The text that `show` writes, as a string from trace_port_alloc(), or NULL. */
static inline char *trace_render(void (*show)(struct trace_text *, const void *),
				 const void *argument)
{
	struct trace_text text = { 0 };
	char *string;

	show(&text, argument);
	string = trace_port_alloc(text.length + 1);
	if (string) {
		text = trace_text_on(string, text.length);
		show(&text, argument);
	}
	return string;
}

#endif
