/* Reads raw pages and text as a tool would, with none of the kernel's code, and feeds the chains.
 */
#include "torture.h"

/* As events/header_page and events/header_event give them. */
#define PAGE_LOST (1u << 31)
#define PAGE_LOST_COUNTED (1u << 30)
#define TYPE_BITS 5
#define DELTA_BITS 27
#define TYPE_LONG 0
#define TYPE_SHORT_MAX 28
#define TYPE_TIME 31
#define FLAG_HARDIRQ 0x08
#define FLAG_NMI 0x40

#define READ_SIZE (PAGE_KIB_MAX * 1024)
#define LINE_SIZE 256
#define IDLE_US 500
#define BROWSE_READS_MAX 8
#define BROWSE_PAUSE_US 40000

struct page {
	uint64_t time, length;
	uint32_t words[];
};

/* An open file, and where its records go. */
struct source {
	int fd;
	struct chain *chains; /* one for each CPU */

	enum {
		CONSUMING,
		BROWSING, /* others take records from under it */
		AT_REST,
	} manner;

	enum certainty certainty; /* of the place before each record of the last read */
	size_t kept;		  /* the start of a line, from the last read */
	_Alignas(struct page) char bytes[LINE_SIZE + READ_SIZE + 1];
};

struct chain consumed[TORTURE_CPUS] = { { .cpu = 0 }, { .cpu = 1 }, { .cpu = 2 }, { .cpu = 3 } };

static void take(const struct source *source, int cpu, const struct sighting *sighting)
{
	chain_add(&source->chains[cpu], sighting);
	if (source->manner != BROWSING)
		check_unconsumed(&sighting->record, source->manner == CONSUMING);
}

static void take_record(const struct source *source, int cpu, const uint32_t *data, size_t size,
			uint64_t time)
{
	const struct torture_record *record = (const void *)data;

	if (size < sizeof(*record) || record->words_offset + (size_t)record->words_size != size)
		errx(1, "CPU %d: torn: a record of %zu bytes says otherwise", cpu, size);

	struct sighting sighting = {
		.record = *record,
		.digest = torture_digest(data + record->words_offset / sizeof(*data),
					 record->words_size),
		.earliest = time,
		.latest = time,
		.flags = record->flags & FLAG_NMI ? IN_NMI : !!(record->flags & FLAG_HARDIRQ),
	};

	take(source, cpu, &sighting);
}

static void take_page(const struct source *source, int cpu, size_t size)
{
	const struct page *page = (const void *)source->bytes;
	size_t length = page->length & (PAGE_LOST_COUNTED - 1);
	const uint32_t *at = page->words, *end = at + length / sizeof(*at);
	uint64_t time = page->time, lost = 0, stamps = 0;

	if (sizeof(*page) + length + (page->length & PAGE_LOST ? sizeof(lost) : 0) > size)
		errx(1, "CPU %d: a page of %zu bytes has the length %#lx", cpu, size, page->length);
	if (source->certainty != EXACT)
		chain_cut(&source->chains[cpu], source->certainty);
	if (page->length & PAGE_LOST) {
		memcpy(&lost, end, sizeof(lost));
		if (!(page->length & PAGE_LOST_COUNTED) || !lost)
			errx(1, "CPU %d: a loss with no count", cpu);
		chain_lose(&source->chains[cpu], lost);
	}
	while (at < end) {
		uint32_t type = *at & ((1u << TYPE_BITS) - 1), delta = *at >> TYPE_BITS;
		size_t words = type;

		at++;
		if (type == TYPE_TIME) {
			time = (uint64_t)*at++ << DELTA_BITS | delta;
			stamps++;
			continue;
		}
		if (type == TYPE_LONG)
			words = *at++ / sizeof(*at) - 1;
		if (type > TYPE_SHORT_MAX || at > end || words > (size_t)(end - at))
			errx(1, "CPU %d: torn: type %u, of %zu words", cpu, type, words);
		time += delta;
		take_record(source, cpu, at, words * sizeof(*at), time);
		at += words;
	}
	tally("absolute stamps", stamps);
}

/* Takes a number and the text that must follow it. scanf() would take most of the run's time. */
static uint64_t take_number(const char **text, int base, const char *after, const char *line)
{
	const char *at = *text + strspn(*text, " "), *start = at;
	uint64_t number = 0;

	for (; (*at >= '0' && *at <= '9') || (base == 16 && *at >= 'a' && *at <= 'f'); at++)
		number = number * base + (*at <= '9' ? *at - '0' : *at - 'a' + 10);
	if (at == start || strncmp(at, after, strlen(after)) != 0)
		errx(1, "a torn line: %s", line);
	*text = at + strlen(after);
	return number;
}

#define DECIMAL(after) take_number(&at, 10, after, line)
#define HEX(after) take_number(&at, 16, after, line)

static void take_line(const struct source *source, const char *line)
{
	bool is_loss = !strncmp(line, "CPU:", strlen("CPU:"));
	const char *at = strchr(line, is_loss ? ':' : '[');
	struct sighting sighting;
	uint64_t cpu, microseconds;

	if (!at++ || (cpu = DECIMAL(is_loss ? " [LOST " : "] ")) >= TORTURE_CPUS ||
	    strlen(at) < strlen("....."))
		errx(1, "a torn line: %s", line);
	if (is_loss) {
		chain_lose(&source->chains[cpu], DECIMAL(" EVENTS]"));
		return;
	}
	sighting.flags = at[2] == 'z' || at[2] == 'Z' ? IN_NMI : at[2] == 'h';
	at += strlen(".....");
	microseconds = DECIMAL(".") * 1000000;
	microseconds += DECIMAL(": numbered: ");
	sighting.earliest = microseconds * 1000 - 500;
	sighting.latest = microseconds * 1000 + 499;
	sighting.record.fired_at = HEX(" ");
	sighting.record.number = HEX(" ");
	sighting.record.era = HEX(" ");
	sighting.record.checksum = HEX(" ");
	sighting.record.cpu = HEX(" ");
	sighting.record.context = HEX(" ");
	sighting.record.tag = HEX(" ");
	sighting.record.rejected = HEX(" ");
	sighting.digest = HEX("");
	if (source->certainty != EXACT)
		chain_cut(&source->chains[cpu], source->certainty);
	take(source, (int)cpu, &sighting);
}

static void take_lines(struct source *source, size_t size)
{
	char *line = source->bytes, *end;

	source->bytes[source->kept + size] = '\0';
	for (; (end = strchr(line, '\n')); line = end + 1) {
		*end = '\0';
		if (*line != '#')
			take_line(source, line);
	}
	source->kept = strlen(line);
	if (source->kept > LINE_SIZE)
		errx(1, "a line with no end: %s", line);
	memmove(source->bytes, line, source->kept);
}

/* Returns 0 if there is nothing, for now or for good. */
static size_t read_some(struct source *source)
{
	ssize_t size = read(source->fd, source->bytes + source->kept, READ_SIZE);

	if (size < 0 && errno != EAGAIN)
		err(1, "read");
	return size < 0 ? 0 : size;
}

/* A counter's values before this read and the two before it: text is made ahead of its reader. */
struct history {
	unsigned before[3];
};

static void remember(struct history *history, unsigned now)
{
	*history = (struct history){ { now, history->before[0], history->before[1] } };
}

static bool has_moved(const struct history *history, unsigned now)
{
	return now % 2 || now != history->before[2];
}

static uint64_t count_records(const struct chain *chains, int only)
{
	uint64_t records = 0;

	for_each_cpu(cpu)
		records += only == ALL_CPUS || only == cpu ? chains[cpu].records : 0;
	return records;
}

void *consume(void *argument)
{
	const struct reader *reader = argument;
	bool raw = reader->reading == READ_RAW, last = false;
	struct source source = { .chains = consumed, .manner = CONSUMING };
	struct history swapped = { { reader->swaps, reader->swaps, reader->swaps } };
	struct history discarded = { { reader->discards, reader->discards, reader->discards } };
	uint64_t before = count_records(consumed, reader->cpu);
	size_t size;

	pin_to(reader->runs_on);
	source.fd = must_open(cpu_path(reader->cpu, raw ? "trace_pipe_raw" : "trace_pipe"),
			      O_RDONLY | O_NONBLOCK);
	do {
		last = stopped;
		remember(&swapped, swaps);
		remember(&discarded, discards);
		size = read_some(&source);
		source.certainty = has_moved(&swapped, swaps)	     ? UNRELATED
				   : has_moved(&discarded, discards) ? AT_LEAST
								     : EXACT;
		if (size && raw)
			take_page(&source, reader->cpu, size);
		else if (size)
			take_lines(&source, size);
		for_each_cpu(cpu) {
			if (reader->cpu != ALL_CPUS && reader->cpu != cpu)
				continue;
			/* What ended this read's certainty may lie after its last record. */
			if (source.certainty != EXACT)
				chain_cut(&consumed[cpu], source.certainty);
			if (!size)
				writers_caught_up(cpu);
		}
		if (!size)
			usleep(IDLE_US);
	} while (size || !last);
	close(source.fd);
	tally(raw ? "checked in raw pages" : "checked in trace_pipe",
	      count_records(consumed, reader->cpu) - before);
	return NULL;
}

/* Lists a file for at most so many reads, and returns the number of its records. */
static uint64_t list(const char *path, unsigned reads, bool at_rest)
{
	struct chain chains[TORTURE_CPUS] = { 0 };
	struct source source = {
		.fd = must_open(path, O_RDONLY),
		.chains = chains,
		.manner = at_rest ? AT_REST : BROWSING,
		.certainty = EXACT,
	};
	size_t size;

	for_each_cpu(cpu)
		chains[cpu] = (struct chain){ .cpu = cpu, .only_in_order = !at_rest };
	while (reads-- && (size = read_some(&source)))
		take_lines(&source, size);
	close(source.fd);
	return count_records(chains, ALL_CPUS);
}

void *browse(void *random)
{
	do {
		bool live = torture_random(random, 4);
		int cpu = (int)torture_random(random, TORTURE_CPUS + 1) + ALL_CPUS;

		tally(live ? "checked in trace" : "checked in busy snapshots",
		      list(cpu_path(cpu, live ? "trace" : "snapshot"),
			   1 + torture_random(random, BROWSE_READS_MAX), false));
		usleep(torture_random(random, BROWSE_PAUSE_US));
	} while (!stopped);
	return NULL;
}

uint64_t check_snapshot(int cpu)
{
	uint64_t records = list(cpu_path(cpu, "snapshot"), UINT32_MAX, true);

	tally("checked in snapshots", records);
	return records;
}
