/* Making bindings, and keeping them in step with their settings. */
#ifndef TRACE_BINDING_INTERNAL_H
#define TRACE_BINDING_INTERNAL_H

#include <trace/instance.h>

/* Works out binding->slow_path afresh. */
void trace_binding_update(struct trace_binding *binding);

/* The same for all of an instance's, and waits until every CPU sees that. */
void trace_bindings_update(struct trace_instance *instance);

/* A held binding's probe runs even if it is disabled, and its event cannot be removed. */
int trace_binding_hold(struct trace_binding *binding);
void trace_binding_put(struct trace_binding *binding);

int trace_binding_create(struct trace_instance *instance, struct trace_event *event);

/* The binding must be disabled, and no probe still using it. */
void trace_binding_destroy(struct trace_instance *instance, struct trace_event *event);

#endif
