/*
 * Usage: unclaimed-bytes COMMAND INSTANCE...
 *
 * Runs a command with every event enabled in the instances and sampled by perf. Then, for each
 * source and event, prints "SOURCE EVENT clean", or "SOURCE EVENT OFFSET" for a byte that is not
 * zero though no value claims it. A string claims nothing after its NUL, and a field whose name
 * starts with "unassigned" nothing at all.
 */
#define _GNU_SOURCE
#include "../../programs/perf-check.h"
#include "../../programs/tracefs.h"
#include <glob.h>
#include <sys/resource.h>

#define ID_LIMIT 1024
#define FIELDS_MAX 16
#define PERF_PAGES 2048
#define PAGE_HEADER 16
#define LENGTH_MASK 0xfffff
#define TYPE_MASK 31
#define TYPE_LONG 0
#define TYPE_TIME 31

struct field {
	char declaration[96];
	unsigned offset, size;
};

static struct event {
	char name[64];
	struct field fields[FIELDS_MAX];
	int field_count;
	bool seen;
	size_t stray; /* an offset, or 0 */
} events[ID_LIMIT];

static void read_format(const char *path)
{
	FILE *file = fopen(path, "r");
	struct event event = { 0 };
	struct field field;
	char line[4096];
	unsigned id;

	CHECK(file && fscanf(file, "name: %63s ID: %u", event.name, &id) == 2 && id < ID_LIMIT);
	while (fgets(line, sizeof(line), file)) {
		if (sscanf(line, " field:%95[^;]; offset:%u; size:%u", field.declaration,
			   &field.offset, &field.size) != 3)
			continue;
		CHECK(event.field_count < FIELDS_MAX);
		event.fields[event.field_count++] = field;
	}
	events[id] = event;
	fclose(file);
}

static u32 word_at(const char *at)
{
	u32 word;

	memcpy(&word, at, sizeof(word));
	return word;
}

static void erase_value(char *rest, const char *record, size_t size, const struct field *field)
{
	size_t offset = field->offset, length = field->size ?: size - offset;

	if (strstr(field->declaration, "__data_loc")) {
		memset(rest + offset, 0, sizeof(u32));
		length = word_at(record + offset) >> 16;
		offset = word_at(record + offset) & 0xffff;
	} else if (strstr(field->declaration, " caller[")) {
		length = size - offset;
	}
	CHECK(offset + length <= size);
	if (strstr(field->declaration, "char") && strchr(field->declaration, '['))
		length = strnlen(record + offset, length);
	if (!strstr(field->declaration, " unassigned"))
		memset(rest + offset, 0, length);
}

static void inspect(const char *record, size_t size)
{
	struct event *event = &events[(u16)word_at(record) % ID_LIMIT];
	char rest[PAGE];

	CHECK(event->field_count && size <= sizeof(rest));
	memcpy(rest, record, size);
	for (int i = 0; i < event->field_count; i++)
		erase_value(rest, record, size, &event->fields[i]);
	for (size_t i = 0; i < size; i++)
		event->stray = rest[i] ? i : event->stray;
	event->seen = true;
}

static void inspect_page(const char *page)
{
	const char *at = page + PAGE_HEADER, *end = at + (word_at(page + 8) & LENGTH_MASK);

	while (at < end) {
		u32 type = word_at(at) & TYPE_MASK;
		size_t size = type == TYPE_LONG ? word_at(at + 4) - 4 : type * 4;

		at += type == TYPE_LONG || type == TYPE_TIME ? 8 : 4;
		if (type != TYPE_TIME) {
			inspect(at, size);
			at += size;
		}
	}
}

static void inspect_instance(const char *instance)
{
	char path[128], page[PAGE];

	for (int cpu = 0; cpu < count_cpus(); cpu++) {
		snprintf(path, sizeof(path), "instances/%s/per_cpu/cpu%d/trace_pipe_raw", instance,
			 cpu);
		int fd = must_open(path, O_RDONLY | O_NONBLOCK);

		while (read(fd, page, sizeof(page)) > 0)
			inspect_page(page);
		close(fd);
	}
}

static void report(const char *source)
{
	for (struct event *event = events; event < events + ID_LIMIT; event++) {
		if (event->seen)
			printf(event->stray ? "%s %s %zu\n" : "%s %s clean\n", source, event->name,
			       event->stray);
		event->seen = false;
		event->stray = 0;
	}
}

/* The core's own events have no tracepoint, and perf refuses them. */
static struct ring sample_all(int cpu)
{
	struct perf_event_attr attr = sampling(PERF_SAMPLE_RAW);
	struct ring ring =
		map_ring(OPEN(software(PERF_COUNT_SW_DUMMY), ANY, cpu, NO_GROUP), PERF_PAGES);

	for (attr.config = 0; attr.config < ID_LIMIT; attr.config++) {
		const char *name = events[attr.config].name;

		if (*name && strcmp(name, "print") != 0 && strcmp(name, "raw_data") != 0 &&
		    strcmp(name, "bprint") != 0 && strcmp(name, "bputs") != 0 &&
		    strcmp(name, "wakeup") != 0 && strcmp(name, "context_switch") != 0 &&
		    !strstr(name, "_stack") && strncmp(name, "func", strlen("func")) != 0)
			CHECK(!control(OPEN(attr, ANY, cpu, NO_GROUP), PERF_EVENT_IOC_SET_OUTPUT,
				       ring.fd));
	}
	return ring;
}

static void switch_instances(char **instances, const char *state)
{
	char path[128];

	for (; *instances; instances++) {
		snprintf(path, sizeof(path), "instances/%s/events/enable", *instances);
		put(path, state);
	}
}

int main(int argc, char **argv)
{
	struct record sample;
	struct ring rings[2];
	glob_t formats;

	/* Each event takes a descriptor for each CPU. */
	CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 4UL * ID_LIMIT, 4UL * ID_LIMIT }) == 0);
	enter_tracefs();
	CHECK(argc > 1 && count_cpus() == COUNT(rings));
	CHECK(glob("events/*/*/format", 0, NULL, &formats) == 0);
	for (size_t i = 0; i < formats.gl_pathc; i++)
		read_format(formats.gl_pathv[i]);
	for (size_t cpu = 0; cpu < COUNT(rings); cpu++)
		rings[cpu] = sample_all((int)cpu);
	switch_instances(argv + 2, "1");
	CHECK(system(argv[1]) == 0); /* NOLINT(cert-env33-c) */
	switch_instances(argv + 2, "0");
	for (size_t cpu = 0; cpu < COUNT(rings); cpu++) {
		CHECK(!control(rings[cpu].fd, PERF_EVENT_IOC_PAUSE_OUTPUT, 1));
		while (take_next(&rings[cpu], PERF_RECORD_SAMPLE, &sample))
			inspect(sample.bytes + sizeof(u32), sample.halves[0]);
	}
	report("perf");
	for (char **instance = argv + 2; *instance; instance++) {
		inspect_instance(*instance);
		report(*instance);
	}
	return 0;
}
