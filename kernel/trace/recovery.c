/* The recovery header; docs/recovery.md specifies it. */
#include <trace/instance.h>
#include <trace/names.h>
#include <trace/recovery.h>

#define ENTRY_NAME_SIZE 32
#define ENTRY_LIMIT 100

struct entry {
	char name[ENTRY_NAME_SIZE];
	uint64_t value;
};

static struct {
	char magic[16];
	uint32_t version;
	uint32_t count;
	uint64_t address; /* its own: a reader checks its translation, and stray copies, by it */
	struct entry entries[ENTRY_LIMIT];
} header __attribute__((__aligned__(4096)));

_Static_assert(sizeof(header) <= 4096, "it must be whole within one page");

#define OFFSET(type, member)                                     \
	{                                                        \
#type "." #member, offsetof(struct type, member) \
	}
#define SIZE(type)                                 \
	{                                          \
#type ".size", sizeof(struct type) \
	}

static const struct entry layout[] = {
	{ "pointer.size", sizeof(void *) },
	OFFSET(trace_event, system),
	OFFSET(trace_event, format),
	OFFSET(trace_instance, name),
	OFFSET(trace_instance, serial),
	OFFSET(trace_instance, buffers),
	OFFSET(trace_instance, clock),
	OFFSET(trace_instance, next),
	OFFSET(trace_clock, name),
	SIZE(trace_buffer),
	OFFSET(trace_buffer, live),
	OFFSET(trace_buffer, rings),
	SIZE(ring),
	OFFSET(ring, commit),
	OFFSET(ring, data),
	OFFSET(ring, pages),
	OFFSET(ring, slots),
	OFFSET(ring, slot_count),
	OFFSET(ring, page_size),
	OFFSET(ring, reader),
	OFFSET(ring, reader_page),
	OFFSET(ring, overwritten),
	OFFSET(ring, dropped),
	OFFSET(ring, turned_away),
	OFFSET(ring, changing),
	OFFSET(ring, read),
	OFFSET(ring, cleared),
	OFFSET(ring_counts, overwritten),
	OFFSET(ring_counts, dropped),
	OFFSET(ring_counts, read),
	OFFSET(ring_cursor, sequence),
	OFFSET(ring_cursor, number),
	OFFSET(ring_cursor, time),
	OFFSET(ring_cursor, lost),
	OFFSET(ring_cursor, offset),
	SIZE(ring_page),
	OFFSET(ring_page, sequence),
	OFFSET(ring_page, records_before),
	OFFSET(ring_page, dropped_before),
	OFFSET(ring_page, end),
	SIZE(trace_name),
	OFFSET(trace_name, pid),
	OFFSET(trace_name, process),
	OFFSET(trace_name, name),
};

bool trace_recovery_add(const char *name, uint64_t value)
{
	size_t length = trace_strlen(name);

	if (header.count == ENTRY_LIMIT || length >= ENTRY_NAME_SIZE)
		return false;
	__builtin_memcpy(header.entries[header.count].name, name, length);
	header.entries[header.count].value = value;
	trace_publish(header.count, header.count + 1);
	return true;
}

static struct entry *event_entries;

/* The address first: the new table is the longer. */
static void follow_event_ids(void)
{
	trace_barrier();
	event_entries[0].value = (uintptr_t)trace_event_ids.events;
	trace_barrier();
	event_entries[1].value = trace_event_ids.size;
}

void trace_recovery_init(void)
{
	for (size_t i = 0; i < TRACE_COUNT(layout); i++)
		trace_recovery_add(layout[i].name, layout[i].value);
	trace_recovery_add("cpus", trace_port_cpu_count());
	trace_recovery_add("instances", (uintptr_t)&trace_instances);
	trace_recovery_add("instances.removed", (uintptr_t)&trace_written_to_removed);
	event_entries = &header.entries[header.count];
	trace_recovery_add("events", (uintptr_t)trace_event_ids.events);
	if (trace_recovery_add("events.limit", trace_event_ids.size))
		trace_event_ids.moved = follow_event_ids;
	trace_recovery_add("names", (uintptr_t)trace_names.entries);
	trace_recovery_add("names.count", trace_names.count);
	header.version = TRACE_RECOVERY_VERSION;
	header.address = (uintptr_t)&header;
	/* Last, so that a header that is found is complete. */
	__atomic_thread_fence(__ATOMIC_RELEASE);
	__builtin_memcpy(header.magic, TRACE_RECOVERY_MAGIC, sizeof(header.magic));
}
