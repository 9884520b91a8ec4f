/*
 * Both harts record their work, and their timers interrupt them to record ticks. The rings keep the
 * newest records, which hart 0 prints before it powers off.
 *
 * Built with -DNUMBERED=COUNT, each hart instead records that many events, numbered from 0, one
 * every PACE_NS. With -DSTAY=1 the machine stays on at the end.
 * With -DFRAMES=1, hart 0 sends the records over the console meanwhile, for `tracekern decode`.
 */
#define CREATE_TRACE_POINTS
#include "events.h"
#include "machine.h"
#include <trace/arena.h>
#include <trace/enable.h>
#include <trace/frames.h>
#include <trace/names.h>
#include <trace/reader.h>
#include <trace/recovery.h>
#include <trace/tracer.h>
#include <trace/unit.h>

#define RING_KIB 8
#define TICKS 100
#define LINE_SIZE 768 /* for the header; a record's line is shorter */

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

extern struct trace_arena arena;

static struct trace_instance *instance;
static unsigned ticks[HARTS]; /* atomic: each hart's own, and its interrupt's */
static unsigned ready, done;  /* atomic */

static struct trace_frames frames;

static void send_frames(void)
{
	if (!FRAMES || trace_port_cpu() != 0)
		return;
	trace_port_lock();
	trace_frames_send(&frames, TRACE_FRAME_LINE);
	trace_port_unlock();
}

static void print(struct trace_text *text)
{
	console_write(text->data, text->length < text->size ? text->length : text->size);
	text->length = 0;
}

static int start_tracing(void)
{
	static struct trace_unit unit = TRACE_UNIT_OF_IMAGE;
	static struct trace_name names[HARTS];
	int err;

	trace_names = (struct trace_names){ names, HARTS };
	trace_name_save(1, "first");
	trace_name_save(2, "second");

	trace_port_lock();
	err = trace_init(&unit);
	if (!err)
		err = trace_instance_create("", RING_KIB, &instance);
	if (!err)
		err = trace_enable_system(instance, "sample", true);
	if (!err && TRACE_WITH_FUNCTIONS)
		err = trace_set_tracer(instance,
				       trace_tracer_find(trace_span_of("function_graph")));
	if (!err)
		trace_recovery_init();
	if (!err && FRAMES)
		trace_frames_start(&frames, instance, console_write);
	trace_port_unlock();
	return err;
}

/* It leaves the records in place, so that they can also be recovered from RAM. */
static void print_trace(struct trace_text *text)
{
	struct trace_reader reader;

	trace_port_lock();
	trace_set_recording(instance, false); /* or a graph would have the printing too */
	trace_reader_open(&reader, instance, TRACE_ALL_CPUS, TRACE_READ_LIVE);
	trace_reader_header(&reader, text);
	do
		print(text);
	while (trace_reader_next(&reader, text));
	trace_printf(text, "# arena: %zu bytes, reader: %zu bytes\n", arena.peak, sizeof(reader));
	print(text);
	trace_port_unlock();
}

bool on_tick(uintptr_t pc)
{
	unsigned count = trace_add(ticks[trace_port_cpu()], 1) + 1;

	trace_tick(count, pc);
	return count < TICKS;
}

static void record_numbers(unsigned count)
{
	for (unsigned number = 0; number < count; number++) {
		uint64_t due = trace_port_clock() + PACE_NS;

		trace_numbered(number);
		if (number % 4 == 0)
			send_frames();
		while (trace_port_clock() < due)
			;
	}
}

static void record_collatz(void)
{
	unsigned start = 0;

	timer_start();
	do {
		unsigned steps = 0;

		for (uint64_t number = ++start; number != 1; steps++)
			number = number % 2 ? 3 * number + 1 : number / 2;
		trace_collatz(start, steps);
	} while (trace_load(ticks[trace_port_cpu()]) < TICKS);
}

static void work(void)
{
	if (NUMBERED)
		record_numbers(NUMBERED);
	else
		record_collatz();
	__atomic_fetch_add(&done, 1, __ATOMIC_RELEASE);
}

/* Hart 1 waits here, in code that is never patched, while hart 0 starts tracing. */
TRACE_NOTRACE void main(void)
{
	char line[LINE_SIZE];
	struct trace_text text = trace_text_on(line, sizeof(line));
	int err;

	if (csr_read(mhartid) != 0) {
		while (!trace_acquire(ready))
			;
		trace_patch_join();
		work();
		return;
	}
	err = start_tracing();
	if (err) {
		trace_printf(&text, "tracing did not start: error %d\n", -err);
		print(&text);
		power_off(false);
	}
	trace_publish(ready, 1);
	work();
	while (trace_acquire(done) < HARTS)
		;
	if (FRAMES)
		trace_frames_finish(&frames);
	print_trace(&text);
	while (STAY)
		__asm__ volatile("wfi");
	power_off(true);
}
