/*
 * ring-torture EVENTS SEED: has that many events written, from every context of every CPU, while
 * other threads read and disturb the buffers. It ends at the first fault, or prints its figures.
 *
 * Readers judge each record as it comes (chain.c). After each round the writers stop and the rings
 * are drained, and each CPU's `totals` must then agree, to the record, with the module's count of
 * what it wrote and the readers' count of what they were given.
 */
#include "torture.h"

#define ROUNDS_MIN 5	  /* enough for every kind of round and of reader */
#define PASSES 3	  /* over a round's disturbances */
#define EVENTS_APART 4096 /* from tasks, between two disturbances; at most */
#define CALM_EVENTS 200000
#define CALM_KIB 4096
#define FIGURES_MAX 48

struct round {
	enum reading reading;
	unsigned kib, lead;
	unsigned chosen; /* a bit for each disturbance */
	bool overwrite, excessive;
};

struct totals {
	uint64_t written, held, read, overwritten, dropped, discarded;
};

static pthread_mutex_t figures_lock = PTHREAD_MUTEX_INITIALIZER;

static struct figure {
	const char *name;
	uint64_t value;
} figures[FIGURES_MAX]; /* figures_lock */

void tally(const char *name, uint64_t amount)
{
	struct figure *figure = figures;

	pthread_mutex_lock(&figures_lock);
	while (figure->name && strcmp(figure->name, name) != 0) {
		if (++figure == figures + FIGURES_MAX - 1)
			errx(1, "too many figures");
	}
	figure->name = name;
	figure->value += amount;
	pthread_mutex_unlock(&figures_lock);
}

const char *cpu_path(int cpu, const char *name)
{
	static _Thread_local char path[64];

	if (cpu == ALL_CPUS)
		return name;
	snprintf(path, sizeof(path), "per_cpu/cpu%d/%s", cpu, name);
	return path;
}

pthread_t start_thread(void *(*run)(void *), void *argument)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, run, argument))
		errx(1, "pthread_create");
	return thread;
}

static struct totals read_totals(int cpu)
{
	return (struct totals){
		cpu_total(cpu, "written"), cpu_total(cpu, "held"),
		cpu_total(cpu, "read"),	   cpu_total(cpu, "overwritten"),
		cpu_total(cpu, "dropped"), cpu_total(cpu, "discarded"),
	};
}

static void agree(int cpu, const char *what, uint64_t counted, uint64_t expected)
{
	if (counted != expected)
		errx(1, "CPU %d: %s: %lu, not %lu", cpu, what, counted, expected);
}

static bool hides_losses(const struct round *round)
{
	for (unsigned i = 0; i < disturbance_count; i++) {
		if (round->chosen >> i & 1 && disturbances[i].hides_losses)
			return true;
	}
	return false;
}

/* Returns how many events the CPU has written in all. */
static uint64_t audit(int cpu, const struct round *round, const struct totals *before,
		      const struct torture_counts counts[CONTEXTS])
{
	struct totals totals = read_totals(cpu);
	uint64_t written = 0, held = check_snapshot(cpu), read = consumed[cpu].records;

	for (int context = 0; context < CONTEXTS; context++) {
		written += counts[context].written;
		agree(cpu, "events that defied `enable`", counts[context].against_plan, 0);
	}
	agree(cpu, "written", totals.written, written);
	agree(cpu, "read", totals.read, read);
	agree(cpu, "held", totals.held, held);
	agree(cpu, "overwritten, dropped and discarded",
	      totals.overwritten + totals.dropped + totals.discarded, written - read - held);
	if (!round->overwrite)
		agree(cpu, "overwritten", totals.overwritten, before->overwritten);
	if (!hides_losses(round))
		agree(cpu, "discarded", totals.discarded, before->discarded);
	if (consumed[cpu].lost > totals.overwritten + totals.dropped)
		errx(1, "CPU %d: readers were told of more losses than there were", cpu);
	return written;
}

static void disturb(const struct round *round, uint64_t *random)
{
	for (unsigned step = 0; step < PASSES * disturbance_count; step++) {
		const struct disturbance *disturbance = &disturbances[step % disturbance_count];

		if (round->chosen >> step % disturbance_count & 1) {
			disturbance->make(random);
			tally(disturbance->name, 1);
		}
		writers_wait(1 + torture_random(random, EVENTS_APART));
	}
}

/* Returns how many events have been written in all. */
static uint64_t play(const struct round *round, uint64_t *random)
{
	int reader_count = round->reading == READ_MERGED ? 1 : TORTURE_CPUS;
	uint64_t browser_random = torture_random(random, UINT32_MAX), written = 0;
	struct torture_counts counts[TORTURE_CPUS][CONTEXTS];
	struct totals before[TORTURE_CPUS];
	struct reader readers[TORTURE_CPUS];
	pthread_t threads[TORTURE_CPUS + 1];

	set_buffer_size(ALL_CPUS, round->kib);
	put("options/overwrite", round->overwrite ? "1" : "0");
	for_each_cpu(cpu)
		before[cpu] = read_totals(cpu);
	plan.excessive = round->excessive;
	writers_start(round->lead);
	for (int i = 0; i < reader_count; i++) {
		readers[i] = (struct reader){
			.cpu = round->reading == READ_MERGED ? ALL_CPUS : i,
			.reading = round->reading,
			.runs_on = (int)torture_random(random, TORTURE_CPUS),
			.swaps = swaps,
			.discards = discards,
		};
		threads[i] = start_thread(consume, &readers[i]);
	}
	threads[reader_count] = start_thread(browse, &browser_random);

	if (round->chosen)
		disturb(round, random);
	else
		writers_wait(CALM_EVENTS);

	writers_stop();
	for (int i = 0; i <= reader_count; i++)
		pthread_join(threads[i], NULL);
	count_events(counts);
	for_each_cpu(cpu)
		written += audit(cpu, round, &before[cpu], counts[cpu]);
	return written;
}

/*
 * Of four rounds, one has every disturbance and one has some. The other two have small rings and
 * only the disturbances that hide no loss, so that every gap is held to the readers' counts.
 */
static struct round choose_round(unsigned index, uint64_t *random)
{
	static const enum reading readings[] = { READ_RAW,    READ_RAW, READ_RAW, READ_TEXT,
						 READ_MERGED, READ_RAW, READ_RAW };
	struct round round = {
		.reading = readings[index % (sizeof(readings) / sizeof(readings[0]))],
		.kib = 8 << torture_random(random, 6),
		.lead = 256 << torture_random(random, 6),
		.overwrite = torture_random(random, 2),
		.excessive = index < ROUNDS_MIN || torture_random(random, 2),
	};
	unsigned kind = index % 4;

	if (kind == 1 || kind == 2) {
		round.kib = 8 << torture_random(random, 3);
		round.overwrite = kind == 1;
	}
	for (unsigned i = 0; i < disturbance_count; i++) {
		if (kind == 0 ||
		    (kind == 3 ? torture_random(random, 2) : !disturbances[i].hides_losses))
			round.chosen |= 1u << i;
	}
	return round;
}

static uint64_t count_consumed(void)
{
	uint64_t records = 0;

	for_each_cpu(cpu)
		records += consumed[cpu].records;
	return records;
}

static void report(void)
{
	static const char *const contexts[CONTEXTS] = { "task", "interrupt", "NMI" };
	struct torture_counts counts[TORTURE_CPUS][CONTEXTS];

	count_events(counts);
	for_each_cpu(cpu) {
		struct totals totals = read_totals(cpu);
		const uint64_t *in_nmi = counts[cpu][IN_NMI].nested;

		for (int context = 0; context < CONTEXTS; context++) {
			printf("CPU %d, %s: %lu\n", cpu, contexts[context],
			       counts[cpu][context].written);
			tally("fired", counts[cpu][context].fired);
			tally("rejected by a filter", counts[cpu][context].rejected);
			tally("fired with the site off", counts[cpu][context].unseen);
		}
		tally("interrupt within task", counts[cpu][IN_IRQ].nested[1 << IN_TASK]);
		tally("NMI within task", in_nmi[1 << IN_TASK]);
		tally("NMI within interrupt", in_nmi[1 << IN_IRQ]);
		tally("NMI within interrupt within task", in_nmi[1 << IN_IRQ | 1 << IN_TASK]);
		tally("written", totals.written);
		tally("held", totals.held);
		tally("read", totals.read);
		tally("overwritten", totals.overwritten);
		tally("dropped", totals.dropped);
		tally("discarded", totals.discarded);
		tally("reported lost", consumed[cpu].lost);
		tally("reported lost and matched with gaps", consumed[cpu].lost_exactly);
	}
	for (const struct figure *figure = figures; figure->name; figure++)
		printf("%s: %lu\n", figure->name, figure->value);
}

int main(int argc, char **argv)
{
	static const struct round calm = { .kib = CALM_KIB, .lead = 16384, .overwrite = true };
	uint64_t events, seed, written = 0;

	if (argc != 3)
		errx(2, "usage: ring-torture EVENTS SEED");
	events = strtoull(argv[1], NULL, 10);
	seed = strtoull(argv[2], NULL, 10);
	enter_tracefs();
	writers_open();
	put(EVENT "enable", "1");
	for (unsigned index = 0; index < ROUNDS_MIN || written < events; index++) {
		uint64_t random = torture_mix((uint32_t)seed, index);
		struct round round = choose_round(index, &random);

		written = play(&round, &random);
		tally("rounds", 1);
		/* How much is lost is up to the host's scheduler. How much is checked must not be.
		 */
		while (count_consumed() < written - written / 2) {
			written = play(&calm, &random);
			tally("calm rounds", 1);
		}
		fprintf(stderr, "round %u, %lu written\n", index, written);
	}
	report();
	return 0;
}
