/*
 * A tracepoint's probes are a list that sites walk with no lock. A probe is linked in whole, and
 * keeps its `next` when it is unlinked, so a CPU that stands on it still finds the rest.
 */
#include <trace/probe.h>

static bool sites_may_be_stale; /* control */
static bool probes_detached;	/* control */

void tracepoint_attach(struct tracepoint *tracepoint, struct trace_probe *probe)
{
	struct trace_probe **link = &tracepoint->probes;

	sites_may_be_stale |= !*link;
	while (*link)
		link = &(*link)->next;
	probe->next = NULL;
	trace_publish(*link, probe);
}

void tracepoint_detach(struct tracepoint *tracepoint, struct trace_probe *probe)
{
	struct trace_probe **link = &tracepoint->probes;

	while (*link != probe)
		link = &(*link)->next;
	trace_publish(*link, probe->next);
	sites_may_be_stale |= !tracepoint->probes;
	probes_detached = true;
}

void tracepoint_apply(void)
{
#ifdef TRACE_PORT_SITE
	if (sites_may_be_stale)
		trace_port_patch();
#endif
	if (probes_detached)
		trace_port_wait_for_probes();
	sites_may_be_stale = false;
	probes_detached = false;
}

static struct trace_probe *find_probe(const struct tracepoint *tracepoint, trace_function *function,
				      const void *data)
{
	trace_for_each(probe, tracepoint->probes) {
		if (probe->function == function && probe->data == data)
			return probe;
	}
	return NULL;
}

static int register_locked(struct tracepoint *tracepoint, trace_function *function, void *data)
{
	struct trace_probe *probe;

	if (find_probe(tracepoint, function, data))
		return -TRACE_EEXIST;
	probe = trace_port_alloc(sizeof(*probe));
	if (!probe)
		return -TRACE_ENOMEM;
	probe->function = function;
	probe->data = data;
	tracepoint_attach(tracepoint, probe);
	tracepoint_apply();
	return 0;
}

int tracepoint_register(struct tracepoint *tracepoint, trace_function *function, void *data)
{
	int err;

	trace_port_lock();
	err = register_locked(tracepoint, function, data);
	trace_port_unlock();
	return err;
}

int tracepoint_unregister(struct tracepoint *tracepoint, trace_function *function, void *data)
{
	struct trace_probe *probe;
	int err = -TRACE_ENOENT;

	trace_port_lock();
	probe = find_probe(tracepoint, function, data);
	if (probe) {
		tracepoint_detach(tracepoint, probe);
		tracepoint_apply();
		trace_port_free(probe);
		err = 0;
	}
	trace_port_unlock();
	return err;
}
