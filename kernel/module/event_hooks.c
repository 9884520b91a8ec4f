/* The source of a tracepoint with TRACE_EVENT_FN's two functions. It still fires from sites. */
#include <linux/tracepoint.h>

static const struct tracepoint_hooks *hooks_of(const struct tracepoint *tracepoint)
{
	return container_of(tracepoint->source, struct tracepoint_hooks, source);
}

int tracepoint_hooks_start(struct tracepoint *tracepoint)
{
	int err = hooks_of(tracepoint)->first ? hooks_of(tracepoint)->first() : 0;

	trace_sites_added();
	return min(err, 0);
}

void tracepoint_hooks_stop(struct tracepoint *tracepoint)
{
	if (hooks_of(tracepoint)->last)
		hooks_of(tracepoint)->last();
	trace_sites_added();
}

/* The sites' own source patches them, in the same batch as all others. */
void tracepoint_hooks_apply(void)
{
}
