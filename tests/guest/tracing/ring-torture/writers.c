/* A task on each CPU that makes the module fire, and the plan that the module follows. */
#include "torture.h"
#include <sys/syscall.h>

#define BURST 256
#define TRICKLE 16 /* keeps a task's events coming while its reader is behind, or locked out */
#define TRICKLE_US 1000
#define POLL_US 1000

static struct writer {
	pthread_t thread;
	atomic_uint ahead; /* events since its reader last found nothing */
} writers[TORTURE_CPUS];

static int module;
static unsigned allowed_lead;
static atomic_ulong fired;

union torture_plan plan = { .site = SITE_ON };
atomic_bool stopped;

static void command(enum torture_command code, uint64_t argument)
{
	if (syscall(SYS_ioctl, module, code, argument))
		err(1, "the module's command %#x", code);
}

void writers_open(void)
{
	module = must_open("/proc/" TORTURE_FILE, O_RDONLY);
}

void publish_plan(void)
{
	command(TORTURE_PLAN, plan.word);
}

void count_events(struct torture_counts counts[TORTURE_CPUS][CONTEXTS])
{
	command(TORTURE_COUNT, (uintptr_t)counts);
}

static void *write_events(void *argument)
{
	struct writer *writer = argument;

	pin_to((int)(writer - writers));
	while (!stopped) {
		unsigned count = writer->ahead < allowed_lead ? BURST : TRICKLE;

		command(TORTURE_FIRE, count);
		writer->ahead += count;
		fired += count;
		if (count == TRICKLE)
			usleep(TRICKLE_US);
	}
	return NULL;
}

void writers_start(unsigned lead)
{
	allowed_lead = lead;
	stopped = false;
	plan.running = true;
	publish_plan();
	for_each_cpu(cpu)
		writers[cpu].thread = start_thread(write_events, &writers[cpu]);
}

void writers_stop(void)
{
	plan.running = false;
	publish_plan();
	stopped = true;
	for_each_cpu(cpu)
		pthread_join(writers[cpu].thread, NULL);
}

void writers_caught_up(int cpu)
{
	writers[cpu].ahead = 0;
}

void writers_wait(uint64_t events)
{
	for (uint64_t goal = fired + events; fired < goal;)
		usleep(POLL_US);
}
