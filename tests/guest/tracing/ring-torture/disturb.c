/* What is done to the buffers and the event while they are in use. Context: the main thread. */
#include "torture.h"

#define KIB_MIN 8
#define KIB_MAX 256
#define GROWTH_KIB_MAX 32
#define EVENTS_MEANWHILE 512 /* how long a passing state lasts */

atomic_uint discards, swaps;

static void put_number(const char *path, unsigned number)
{
	char text[16];

	snprintf(text, sizeof(text), "%u", number);
	put(path, text);
}

static const char *get(const char *path)
{
	static char text[256];
	int fd = must_open(path, O_RDONLY);
	ssize_t size = read(fd, text, sizeof(text) - 1);

	if (size < 0)
		err(1, "%s", path);
	close(fd);
	text[size] = '\0';
	return text;
}

static int one_cpu_or_all(uint64_t *random)
{
	return torture_random(random, 2) ? ALL_CPUS : (int)torture_random(random, TORTURE_CPUS);
}

void set_buffer_size(int cpu, unsigned kib)
{
	put_number(cpu_path(cpu, "buffer_size_kb"), kib);
}

static void clear(uint64_t *random)
{
	discards++;
	put(cpu_path(one_cpu_or_all(random), "trace"), "\n");
	discards++;
}

/* What comes meanwhile is dropped, and the reader must be told. */
static void grow(uint64_t *random)
{
	int cpu = (int)torture_random(random, TORTURE_CPUS);
	unsigned kib = strtoul(get(cpu_path(cpu, "buffer_size_kb")), NULL, 10);

	set_buffer_size(cpu, kib + 1 + torture_random(random, GROWTH_KIB_MAX));
}

static void resize(uint64_t *random)
{
	int cpu = one_cpu_or_all(random);

	discards++;
	set_buffer_size(cpu,
			KIB_MIN + torture_random(random, KIB_MAX >> torture_random(random, 6)));
	discards++;
}

static void change_page_size(uint64_t *random)
{
	unsigned kib = strtoul(get("buffer_subbuf_size_kb"), NULL, 10);

	discards++;
	put_number("buffer_subbuf_size_kb",
		   kib > 4 ? 4 : PAGE_KIB_MAX >> torture_random(random, 2));
	discards++;
}

static void begin_swaps(void)
{
	plan.era++;
	publish_plan();
	swaps++;
}

static void end_swaps(void)
{
	swaps++;
	plan.era++;
	publish_plan();
}

static void take_snapshot(uint64_t *random)
{
	begin_swaps();
	put(cpu_path(one_cpu_or_all(random), "snapshot"), "1");
	end_swaps();
}

/* An NMI swaps every CPU's rings, under whatever writers and readers are in them. */
static void trigger_snapshots(uint64_t *random)
{
	char trigger[64];

	snprintf(trigger, sizeof(trigger), "snapshot:%u if context == %d && number & 0x40",
		 1 + torture_random(random, 16), IN_NMI);
	begin_swaps();
	put(EVENT "trigger", trigger);
	while (!strstr(get(EVENT "trigger"), ":count=0"))
		writers_wait(1);
	put(EVENT "trigger", "!snapshot");
	end_swaps();
}

static void empty_snapshot(uint64_t *random)
{
	if (torture_random(random, 2))
		put("snapshot", "0");
	else
		put(cpu_path(one_cpu_or_all(random), "snapshot"), "2");
}

/* Through the swap, events have only tags on which the old filter and the new one agree. */
static void swap_filter(uint64_t *random)
{
	uint8_t rejected = torture_random(random, 4) ? 0x11 << torture_random(random, 4) : 0;
	char filter[64] = "0";

	if (rejected && torture_random(random, 2))
		snprintf(filter, sizeof(filter), "!(tag & %u)", rejected);
	else if (rejected)
		snprintf(filter, sizeof(filter), "tag != %u && tag != %u || cpu > %d",
			 rejected & 0x0f, rejected & 0xf0, TORTURE_CPUS);
	plan.kept_tags &= ~rejected;
	plan.rejected_tags &= rejected;
	publish_plan();
	put(EVENT "filter", filter);
	plan.kept_tags = ~rejected;
	plan.rejected_tags = rejected;
	publish_plan();
}

static void switch_site(bool on)
{
	plan.site = SITE_CHANGING;
	publish_plan();
	put(EVENT "enable", on ? "1" : "0");
	plan.site = on ? SITE_ON : SITE_OFF;
	publish_plan();
}

static void toggle_site(uint64_t *random)
{
	switch_site(false);
	writers_wait(1 + torture_random(random, EVENTS_MEANWHILE));
	switch_site(true);
}

const struct disturbance disturbances[] = {
	{ "filter swaps", swap_filter, false },
	{ "growths", grow, false },
	{ "site toggles", toggle_site, false },
	{ "clears", clear, true },
	{ "resizes", resize, true },
	{ "page size changes", change_page_size, true },
	{ "snapshots emptied", empty_snapshot, true },
	{ "snapshots", take_snapshot, true },
	{ "snapshot triggers", trigger_snapshots, true },
};

const unsigned disturbance_count = sizeof(disturbances) / sizeof(disturbances[0]);
