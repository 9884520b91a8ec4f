/* What the core's files share and nobody else needs. */
#ifndef TRACE_CORE_H
#define TRACE_CORE_H

#include <trace/record.h>

extern struct trace_event trace_marker_event, trace_stack_event;

/* For an event or instance: tells it from any that had its address before. */
uint64_t trace_next_serial(void);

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

/* Returns whether that was a change. */
static inline bool trace_set_gate(struct trace_buffer *buffer, uint32_t gate, bool set)
{
	if (set)
		return !(trace_fetch(or, buffer->gates, gate, __ATOMIC_RELEASE) & gate);
	return trace_fetch(and, buffer->gates, ~gate, __ATOMIC_RELEASE) & gate;
}

/* The largest record that a page can hold, after its own header and the record's. */
static inline size_t trace_page_room(size_t page_size)
{
	return page_size - sizeof(struct ring_page_header) - 2 * (size_t)RING_WORD;
}

/* Sets aside each CPU's room for records that take a detour. */
int trace_record_init(void);

/* Takes some of it until trace_aside_pop(), or returns NULL. Context: probe. */
void *trace_aside_push(size_t size);

/* Reserves a record, or accounts for it as the gates say. It has no common fields yet. */
struct trace_slot trace_record_reserve(const struct trace_binding *binding, size_t size);

/* Copies a finished record, in whole words, into the ring, if the gates allow and there is room. */
bool trace_record_store(const struct trace_binding *binding, const void *record, size_t size);

/* The judge that can deal with every detour of an instance. */
TRACE_HIDDEN trace_judge trace_record_judge;

/* Whether the instance's pid lists let a record through. Context: probe. */
bool trace_pids_allow(const struct trace_binding *binding, const struct trace_entry *entry);

/* Works out binding->detours afresh. */
void trace_binding_update(struct trace_binding *binding);

/* The same for all of an instance's, and waits until every CPU sees that. */
void trace_bindings_update(struct trace_instance *instance);

/* A held binding's probe runs even if it is disabled, and its event cannot be removed. */
void trace_binding_hold(struct trace_binding *binding);
void trace_binding_put(struct trace_binding *binding);

int trace_binding_create(struct trace_instance *instance, struct trace_event *event);

/* The binding must be disabled, and no probe still using it. */
void trace_binding_destroy(struct trace_instance *instance, struct trace_event *event);

/* The sizes that an instance's rings are to have. */
struct trace_shape {
	int cpus;     /* those that get `kib`; the others keep their size */
	uint64_t kib; /* or 0 for no change */
	uint32_t page_size;
	bool snapshot;
};

/* Gets all the memory first, so on failure nothing changes. */
int trace_reshape(struct trace_instance *instance, const struct trace_shape *shape);

/* No writer may be inside either of a CPU's rings, or enter them. */
void trace_clear_both_rings(struct trace_instance *instance);

/* In between, no snapshot is taken and nobody writes a spare ring. */
void trace_snapshot_bar(struct trace_instance *instance);
void trace_snapshot_allow(struct trace_instance *instance);

/* For a probe that has seen `snapshot_ready`. */
void trace_snapshot_swap(struct trace_instance *instance, int cpus);

/* Makes the next tracepoint_apply() look at the modules' sites. */
void trace_sites_added(void);

/* A tracepoint comes or goes; tracepoint_apply() must follow. */
void trace_registrations_attach(struct tracepoint *tracepoint);
void trace_registrations_detach(const struct tracepoint *tracepoint);

/*
 * trace_event_register() in steps, for a request that must register several events or none. Only
 * preparing can fail. Each prepared event is published or cancelled before the lock is released.
 */
bool trace_event_name_is_taken(const struct trace_event *event);
int trace_event_prepare(struct trace_event *event);
void trace_event_publish(struct trace_event *event);
void trace_event_cancel(struct trace_event *event);

/* departed.c */
struct trace_event *trace_departed_create(const struct trace_event *event);
void trace_departed_free(struct trace_event *departed);

/* An id that is free or that a departed event can give up, or 0. */
uint16_t trace_choose_id(const struct trace_event *event);

#endif
