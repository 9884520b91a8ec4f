/* What the core's files share and nobody else needs. */
#ifndef TRACE_CORE_H
#define TRACE_CORE_H

#include <trace/record.h>

extern struct trace_event trace_marker_event;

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

static inline void trace_set_gate(struct trace_buffer *buffer, uint32_t gate, bool set)
{
	if (set)
		__atomic_fetch_or(&buffer->gates, gate, __ATOMIC_RELEASE);
	else
		__atomic_fetch_and(&buffer->gates, ~gate, __ATOMIC_RELEASE);
}

/* Sets aside each CPU's room for records that take a detour. */
int trace_record_init(void);

/* Whether the instance's pid lists let a record through. Context: probe. */
bool trace_pids_allow(const struct trace_binding *binding, const struct trace_entry *entry);

/* Works out binding->detours afresh. */
void trace_binding_update(struct trace_binding *binding);

int trace_binding_create(struct trace_instance *instance, struct trace_event *event);

/* The binding must be disabled, and no probe still using it. */
void trace_binding_destroy(struct trace_instance *instance, struct trace_event *event);

#endif
