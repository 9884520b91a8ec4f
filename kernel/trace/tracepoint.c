/*
 * A tracepoint's probes are a list that sites walk with no lock. A probe is linked in whole, and
 * keeps its `next` when it is unlinked, so a CPU that stands on it still finds the rest.
 */
#include <trace/probe.h>

static struct trace_source *pending;		   /* control */
static const struct trace_site *stale, *stale_end; /* control: where, of the image's */
static bool probes_detached;			   /* control */

/* How many guarded probes are running on each CPU. An interrupt leaves it as it found it. */
static struct {
	unsigned depth __attribute__((__aligned__(64)));
} guards[TRACE_CPU_LIMIT];

void tracepoint_update_single(struct tracepoint *tracepoint)
{
	struct trace_probe *first = tracepoint->probes;
	bool alone = first && !first->next && !first->guarded;

	trace_publish(tracepoint->single, alone ? first->shortcut ?: first : tracepoint->loop);
}

static void mark_stale(struct tracepoint *tracepoint)
{
	if (!tracepoint->sites)
		return;
	if (!stale || tracepoint->sites < stale)
		stale = tracepoint->sites;
	if (!stale_end || tracepoint->sites_end > stale_end)
		stale_end = tracepoint->sites_end;
}

static int start_sites(struct tracepoint *tracepoint)
{
	mark_stale(tracepoint);
	return 0;
}

static void patch_sites(void)
{
#ifdef TRACE_PORT_SITE
	trace_port_patch(stale, stale_end);
#endif
	stale = stale_end = NULL;
}

static struct trace_source sites = { .start = start_sites,
				     .stop = mark_stale,
				     .apply = patch_sites };

/* Notes it for the next tracepoint_apply(). */
static struct trace_source *touch(struct trace_source *source)
{
	if (!source->pending) {
		source->pending = true;
		source->next_pending = pending;
		pending = source;
	}
	return source;
}

int tracepoint_start(struct tracepoint *tracepoint)
{
	int err = tracepoint->users ? 0 : touch(tracepoint->source ?: &sites)->start(tracepoint);

	tracepoint->users += !err;
	return err;
}

void tracepoint_stop(struct tracepoint *tracepoint)
{
	if (!--tracepoint->users)
		touch(tracepoint->source ?: &sites)->stop(tracepoint);
}

void tracepoint_attach(struct tracepoint *tracepoint, struct trace_probe *probe)
{
	struct trace_probe **link = &tracepoint->probes;

	while (*link)
		link = &(*link)->next;
	probe->next = NULL;
	trace_publish(*link, probe);
	tracepoint_update_single(tracepoint);
}

void tracepoint_detach(struct tracepoint *tracepoint, struct trace_probe *probe)
{
	struct trace_probe **link = &tracepoint->probes;

	while (*link != probe)
		link = &(*link)->next;
	trace_publish(*link, probe->next);
	tracepoint_update_single(tracepoint);
	probes_detached = true;
}

void trace_sites_added(void)
{
	touch(&sites);
}

void tracepoint_apply(void)
{
	for (; pending; pending = pending->next_pending) {
		pending->pending = false;
		pending->apply();
	}
	if (probes_detached)
		trace_port_wait_for_probes();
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
