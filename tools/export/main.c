/*
 * tracekern-export json|folded|check TRACE: the host's program behind `tracekern export`, which
 * converts a recording to standard output. For `view`, check reads only each ring's first record.
 * What lasts for the whole of a clock's series is left for the exit to free.
 */
#include "folded.h"
#include "process.h"
#include "series.h"
#include "timeline.h"

static void check(void)
{
	series_open_all();
}

static const struct {
	const char *name;
	void (*run)(void);
} jobs[] = {
	{ "json", write_timeline },
	{ "folded", write_folded },
	{ "check", check },
};

int main(int argc, char **argv)
{
	for (size_t i = 0; argc == 3 && i < G_N_ELEMENTS(jobs); i++) {
		if (equal(argv[1], jobs[i].name)) {
			process_start();
			recording_open(argv[2]);
			jobs[i].run();
			output_flush();
			return 0;
		}
	}
	fail(FAILED, "usage: tracekern-export json|folded|check TRACE\n");
}
