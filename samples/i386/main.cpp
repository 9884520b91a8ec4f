/*
 * One task counts primes, and another wakes now and then and takes the CPU from it. Once both have
 * ended, the kernel prints its trace and powers off.
 *
 * Built with -DNUMBERED=COUNT, it instead records that many events, numbered from 0, one every
 * PACE_NS. With -DSTAY=1 the machine stays on at the end.
 * With -DFRAMES=1, it sends the records over the console, for `tracekern decode`.
 */
#define CREATE_TRACE_POINTS
#include "events.h"
#include "machine.h"
#include "tasks.h"
#include <trace/frames.h>
#include <trace/ready.h>
#include <trace/tracer.h>

#ifndef NUMBERED
#define NUMBERED 0
#endif
#ifndef PACE_NS
#define PACE_NS 50000
#endif
#ifndef FRAMES
#define FRAMES 0
#endif
#ifndef STAY
#define STAY 0
#endif

constexpr unsigned ring_kib = NUMBERED != 0 ? 8 : 64;
constexpr unsigned rounds = 5, busy_ticks = 4, rest_ticks = 3;

/* No other task is in the core's control code while this one sends, so it takes no lock. */
static trace_frames frames;

void Search::step()
{
	last++;
	for (unsigned divisor = 2; divisor * divisor <= last; divisor++) {
		if (last % divisor == 0)
			return;
	}
	primes++;
}

static void count_primes()
{
	Search search;

	for (unsigned round = 0; round < rounds; round++) {
		for (unsigned end = trace_load(tasks::ticks) + busy_ticks;
		     trace_load(tasks::ticks) < end;)
			search.step();
		trace_primes(search);
		tasks::sleep(rest_ticks);
	}
}

static void greet()
{
	for (unsigned round = 0; round < 2 * rounds; round++) {
		trace_printk("hello %u from %s\n", round, "C++");
		tasks::sleep(rest_ticks);
	}
}

static void record_numbers(unsigned count)
{
	for (unsigned number = 0; number < count; number++) {
		uint64_t due = machine::clock_ns() + PACE_NS;

		trace_numbered(number);
		if (FRAMES && number % 4 == 0)
			trace_frames_send(&frames, TRACE_FRAME_LINE);
		while (machine::clock_ns() < due)
			;
	}
}

static int start_graph()
{
	trace_port_lock();
	int err = trace_set_tracer(trace_instances,
				   trace_tracer_find(trace_span_of("function_graph")));
	trace_port_unlock();
	return err;
}

void kernel_main()
{
	machine::start();
	if (trace_start(ring_kib) || (TRACE_WITH_FUNCTIONS && start_graph()))
		machine::power_off(false);
	if (FRAMES)
		trace_frames_start(&frames, trace_instances, machine::console_write);
	if (NUMBERED != 0) {
		record_numbers(NUMBERED);
	} else {
		tasks::spawn("primes", count_primes);
		tasks::spawn("greeter", greet);
		tasks::run();
	}
	trace_stop();
	if (FRAMES)
		trace_frames_finish(&frames);
	trace_dump(machine::console_write);
	while (STAY)
		asm volatile("hlt");
	machine::power_off(true);
}
