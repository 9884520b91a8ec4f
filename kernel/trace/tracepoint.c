/*
 * A tracepoint's probes are a list that sites walk with no lock. A probe is linked in whole, and
 * keeps its `next` when it is unlinked, so a CPU that stands on it still finds the rest.
 */
#include <trace/probe.h>

static bool sites_may_be_stale;			   /* control */
static const struct trace_site *stale, *stale_end; /* control: where, of the image's */
static bool probes_detached;			   /* control */

/* How many guarded probes are running on each CPU. An interrupt leaves it as it found it. */
static struct {
	unsigned depth __attribute__((__aligned__(64)));
} guards[TRACE_CPU_LIMIT];

static void update_single(struct tracepoint *tracepoint)
{
	struct trace_probe *first = tracepoint->probes;

	trace_publish(tracepoint->single, first && !first->next && !first->guarded ? first : NULL);
}

static void mark_stale(const struct tracepoint *tracepoint)
{
	sites_may_be_stale = true;
	if (!tracepoint->sites)
		return;
	if (!stale || tracepoint->sites < stale)
		stale = tracepoint->sites;
	if (!stale_end || tracepoint->sites_end > stale_end)
		stale_end = tracepoint->sites_end;
}

void tracepoint_attach(struct tracepoint *tracepoint, struct trace_probe *probe)
{
	struct trace_probe **link = &tracepoint->probes;

	if (!*link)
		mark_stale(tracepoint);
	while (*link)
		link = &(*link)->next;
	probe->next = NULL;
	trace_publish(*link, probe);
	update_single(tracepoint);
}

void tracepoint_detach(struct tracepoint *tracepoint, struct trace_probe *probe)
{
	struct trace_probe **link = &tracepoint->probes;

	while (*link != probe)
		link = &(*link)->next;
	trace_publish(*link, probe->next);
	update_single(tracepoint);
	if (!tracepoint->probes)
		mark_stale(tracepoint);
	probes_detached = true;
}

void trace_sites_added(void)
{
	sites_may_be_stale = true;
}

void tracepoint_apply(void)
{
#ifdef TRACE_PORT_SITE
	if (sites_may_be_stale)
		trace_port_patch(stale, stale_end);
#endif
	if (probes_detached)
		trace_port_wait_for_probes();
	sites_may_be_stale = false;
	stale = stale_end = NULL;
	probes_detached = false;
}

static struct trace_probe *enter_from(struct trace_probe *probe)
{
	for (; probe && probe->guarded; probe = trace_acquire(probe->next)) {
		unsigned *depth = &guards[trace_port_cpu()].depth;

		if (*depth < TRACE_PROBE_DEPTH_MAX) {
			++*depth;
			break;
		}
		trace_add(probe->skipped, 1);
	}
	return probe;
}

struct trace_probe *trace_probe_enter(const struct tracepoint *tracepoint)
{
	return enter_from(trace_acquire(tracepoint->probes));
}

struct trace_probe *trace_probe_leave(const struct trace_probe *probe)
{
	if (probe->guarded)
		guards[trace_port_cpu()].depth--;
	return enter_from(trace_acquire(probe->next));
}
