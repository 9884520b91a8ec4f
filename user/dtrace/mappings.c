/*
 * Where processes have the code of files. A stack is often printed after its process has gone, so
 * this keeps a history: /proc at the start, and from then on perf's records of mappings and forks.
 */
#include <dtrace/dtrace.h>
#include <inttypes.h>
#include <lib/cli.h>
#include <lib/io.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <uapi/perf_event.h>

#define RING_PAGES 32

/* A mapping; or, if it has no path, the birth of the process. */
struct change {
	pid_t pid, parent;
	uint64_t time;
	struct mapping mapping;
};

/* Each ends with its time. */
union record {
	struct perf_event_header header;
	struct {
		struct perf_event_header header;
		uint32_t pid, tid;
		uint64_t address, length, offset;
		char path[];
	} mmap;
	struct {
		struct perf_event_header header;
		uint32_t pid, parent;
	} fork;
	struct {
		struct perf_event_header header;
		uint64_t id, count;
	} lost;
	uint64_t words[(UINT16_MAX + 1) / sizeof(uint64_t)];
};

static struct change *changes;
static size_t change_count, change_capacity;
static struct perf_event_mmap_page **rings;
static int ring_count;

static void add_change(struct change change)
{
	if (change_count == change_capacity) {
		change_capacity = 2 * change_capacity + 64;
		changes = xrealloc(changes, change_capacity * sizeof(*changes));
	}
	changes[change_count++] = change;
}

/* A line is "START-END PERMISSIONS OFFSET DEVICE INODE PATH". */
static void read_process(const char *name)
{
	char *path = xasprintf("/proc/%s/maps", name), *text;
	struct change change = { .pid = (pid_t)strtol(name, NULL, 10) };
	struct buffer contents = { 0 };

	text = change.pid && read_file(path, &contents) ? contents.data : NULL;
	for (char *line; (line = strsep(&text, "\n"));) {
		const char *file = strchr(line, '/');

		change.mapping.start = strtoull(line, &line, 16);
		if (!file)
			continue;
		change.mapping.end = strtoull(line + 1, &line, 16);
		if (line[strlen(" rw")] != 'x')
			continue;
		change.mapping.offset = strtoull(line + strlen(" rwxp"), NULL, 16);
		change.mapping.path = xstrdup(file);
		add_change(change);
	}
	buffer_free(&contents);
	free(path);
}

void mappings_watch(void)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.type = PERF_TYPE_SOFTWARE,
					.config = PERF_COUNT_SW_DUMMY,
					.sample_type = PERF_SAMPLE_TIME,
					.mmap = true,
					.task = true,
					.sample_id_all = true };
	int cpus = catalog_cpu_count();
	struct strings names = { 0 };

	rings = xzalloc(cpus * sizeof(*rings));
	for (int cpu = 0; cpu < cpus; cpu++) {
		int fd =
			(int)syscall(SYS_perf_event_open, &attr, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
		void *ring = mmap(NULL, (size_t)(1 + RING_PAGES) * getpagesize(),
				  PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

		if (ring != MAP_FAILED)
			rings[ring_count++] = ring;
	}
	if (!ring_count)
		report("cannot follow new processes' mappings: %m");
	list_directory("/proc", &names);
	for (size_t i = 0; i < names.count; i++)
		read_process(names.items[i]);
	strings_free(&names);
}

static void copy_out(const struct perf_event_mmap_page *ring, void *to, size_t size)
{
	const char *data = (const char *)ring + ring->data_offset;
	size_t start = ring->data_tail % ring->data_size, room = ring->data_size - start;

	memcpy(to, data + start, size < room ? size : room);
	if (size > room)
		memcpy((char *)to + room, data, size - room);
}

static void take_record(const union record *record)
{
	struct change change = {
		.pid = (pid_t)record->fork.pid,
		.time = record->words[record->header.size / sizeof(uint64_t) - 1]
	};

	if (record->header.type == PERF_RECORD_LOST)
		report("%" PRIu64
		       " records of mappings and forks were lost, with their names for addresses",
		       record->lost.count);
	if (record->header.type == PERF_RECORD_MMAP)
		change.mapping =
			(struct mapping){ record->mmap.address,
					  record->mmap.address + record->mmap.length,
					  record->mmap.offset, xstrdup(record->mmap.path) };
	else if (record->header.type == PERF_RECORD_FORK && record->fork.pid != record->fork.parent)
		change.parent = (pid_t)record->fork.parent;
	else
		return;
	add_change(change);
}

void mappings_update(void)
{
	static union record record;

	for (int i = 0; i < ring_count; i++) {
		struct perf_event_mmap_page *ring = rings[i];

		while (ring->data_tail < __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE)) {
			copy_out(ring, &record, sizeof(record.header));
			copy_out(ring, &record, record.header.size);
			__atomic_store_n(&ring->data_tail, ring->data_tail + record.header.size,
					 __ATOMIC_RELEASE);
			take_record(&record);
		}
	}
}

/* The last change before a time that bears on the address. */
static const struct change *last_change(pid_t pid, uint64_t before, uint64_t address)
{
	const struct change *last = NULL;

	for (const struct change *each = changes; each < changes + change_count; each++) {
		const struct mapping *mapping = &each->mapping;

		if (each->pid == pid && each->time < before &&
		    (!last || each->time >= last->time) &&
		    (!mapping->path || (mapping->start <= address && address < mapping->end)))
			last = each;
	}
	return last;
}

/*
 * What a process has not mapped since its birth, it has from its parent. The child of a vfork() has
 * its parent's time too, which is before its birth.
 */
const struct mapping *mappings_find(const struct d_space *space, uint64_t address)
{
	const struct change *last = last_change((pid_t)space->pid, space->time + 1, address);

	if (!last && (last = last_change((pid_t)space->pid, UINT64_MAX, 0)))
		last = last_change(last->parent, space->time + 1, address);
	while (last && !last->mapping.path)
		last = last_change(last->parent, last->time, address);
	return last ? &last->mapping : NULL;
}

static bool mean_the_same(const struct d_space *a, const struct d_space *b,
			  const uint64_t *addresses, size_t count)
{
	for (size_t i = 0; i < count && addresses[i]; i++) {
		const struct mapping *left = mappings_find(a, addresses[i]);
		const struct mapping *right = mappings_find(b, addresses[i]);

		if (left != right && (!left || !right ||
				      left->start - left->offset != right->start - right->offset ||
				      strcmp(left->path, right->path) != 0))
			return false;
	}
	return true;
}

void mappings_unify(struct d_space *space, const uint64_t *addresses, size_t count)
{
	static struct buffer seen;
	const struct d_space *each = (const struct d_space *)seen.data;

	for (size_t left = seen.length / sizeof(*each); left--; each++) {
		if (each->pid == space->pid &&
		    (each->time == space->time || mean_the_same(each, space, addresses, count))) {
			*space = *each;
			return;
		}
	}
	buffer_add(&seen, (const char *)space, sizeof(*space));
}
