/* The directory in which perf and the probes, neither of which needs the other, list sources. */
#include <kernel/event_sources.h>

const struct node event_source_devices[] = { { 0 } };
