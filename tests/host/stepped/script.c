#define CREATE_TRACE_POINTS
#include "script.h"
#include "explore.h"
#include "ledger.h"
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>
#include <host_port.h>
#include <string.h>
#include <trace/arena.h>
#include <trace/enable.h>
#include <trace/filter.h>
#include <trace/tracepoint.h>
#include <trace/unit.h>

#define RING_KIB 8
#define ITERATED_MAX 32

/* An event, or a reader's call, that is under way. */
struct action {
	const char *rest; /* of the script */
	struct write *write;
	bool wanted, filled;
	struct ring_record records[ITERATED_MAX];
	unsigned record_count;
};

#define TRACE_SYSTEM stepped

/* clang-format off */

/* Only the ends are filled in, as every instruction multiplies the runs. */
TRACE_EVENT(numbered,
	TP_PROTO(struct action *action, size_t words),
	TP_ARGS(action, words),
	TP_STRUCT__entry(
		__field(uint32_t, serial)
		__field(uint32_t, wanted)
		__dynamic_array(uint32_t, rest, words)
	),
	TP_fast_assign(
		action->filled = true;
		__entry->serial = action->write->serial;
		__entry->wanted = action->wanted;
		((uint32_t *)__get_dynamic_array(rest))[words - 1] = ~action->write->serial;
	),
	TP_printk("serial=%u", __entry->serial)
);

/* clang-format on */

typedef trace_record_numbered_t numbered;

static struct trace_instance *instance;
static struct trace_binding *binding;
static struct ring *ring;
static struct write *writing; /* the innermost */
static struct progress consumer;
static numbered copies[ITERATED_MAX];

/* The linker puts these in place of the port's: the heap must be static data, to be rolled back. */
void *static_alloc(size_t size) __asm__("__wrap_trace_port_alloc");
void static_free(void *memory) __asm__("__wrap_trace_port_free");
uint64_t noted_clock(void) __asm__("__wrap_trace_port_clock");
uint64_t port_clock(void) __asm__("__real_trace_port_clock");

TRACE_DEFINE_ARENA(heap, 40 << 10);

void *static_alloc(size_t size)
{
	return trace_arena_alloc(&heap, size);
}

void static_free(void *memory)
{
	trace_arena_free(memory);
}

uint64_t noted_clock(void)
{
	return writing->time = port_clock();
}

static const char *play(const char *script);

static bool interrupt(void *argument)
{
	struct action *action = argument;

	action->rest = play(action->rest + 1) + 1;
	return *action->rest == '(';
}

static void act(void (*code)(void *), struct action *action)
{
	if (*action->rest == '(')
		run_interruptible(code, interrupt, action);
	else
		code(action);
}

static void fire(void *argument)
{
	struct action *action = argument;

	trace_numbered(action, (action->write->size - sizeof(numbered)) / sizeof(uint32_t));
}

/* Events on the slow path are filled in regardless, so no scene has one meet a full ring. */
static enum fate fate_of(const struct action *action)
{
	if (action->filled)
		return action->wanted ? FATE_STORED : FATE_FILTERED;
	return instance->buffers->flags & TRACE_BUFFER_CLEARING ? FATE_DISCARDED : FATE_DROPPED;
}

static void write_event(struct action *action, size_t size, bool wanted)
{
	struct write *outer = writing;

	action->wanted = wanted;
	writing = action->write = ledger_begin(size);
	act(fire, action);
	ledger_end(action->write, fate_of(action));
	writing = outer;
}

static struct write *check_start(struct progress *progress, const struct ring_record *record)
{
	const numbered *event = record->data;

	assert_int_equal(event->ent.type, binding->id);
	assert_int_equal(event->wanted, true);
	return ledger_check(progress, record, event->serial);
}

static void peek(void *argument)
{
	struct action *action = argument;

	action->record_count = ring_peek(ring, action->records);
}

static bool consume(struct action *action)
{
	const struct ring_record *record = action->records;

	act(peek, action);
	if (!action->record_count)
		return false;

	struct write *write = check_start(&consumer, record);
	const uint32_t *words = record->data;

	assert_int_equal(words[record->size / sizeof(*words) - 1], ~write->serial);
	write->consumed = true;
	ring_consume(ring, record);
	return true;
}

static void copy_all(void *argument)
{
	struct action *action = argument;
	struct ring_iterator iterator;
	unsigned count = 0;

	ring_iterator_open(&iterator, ring, UINT64_MAX);
	while (count < ITERATED_MAX && ring_iterator_peek(&iterator, &action->records[count],
							  &copies[count], sizeof(copies[0])))
		ring_iterator_advance(&iterator, &action->records[count++]);
	action->record_count = count;
}

static unsigned iterate(struct action *action)
{
	struct progress progress = consumer;

	act(copy_all, action);
	for (unsigned i = 0; i < action->record_count; i++)
		check_start(&progress, &action->records[i]);
	return action->record_count;
}

static void set_filter(void)
{
	struct trace_error error;

	assert_int_equal(trace_filter_set(binding, trace_span_of("wanted == 1"), &error), 0);
}

static void perform(char letter, struct action *action)
{
	static const struct trace_clock other_clock = { "other", noted_clock, true };
	static const size_t sizes[] = { ['s'] = 24,  ['f'] = 24,   ['m'] = 120,
					['F'] = 120, ['h'] = 2000, ['x'] = 2ul * TRACE_RECORD_MAX };

	switch (letter) {
	case 'r':
		consume(action);
		break;
	case 'R':
		while (consume(action))
			;
		break;
	case 'i':
		iterate(action);
		break;
	case 'g':
		instance->buffers->flags |= TRACE_BUFFER_CLEARING;
		break;
	case 't':
		port_now += 1u << RING_DELTA_BITS;
		break;
	case 'c':
		trace_set_clock(instance, &other_clock);
		break;
	case 'd':
		trace_set_option(instance, TRACE_OPTION_OVERWRITE, false);
		break;
	case '?':
		set_filter();
		break;
	default:
		assert_non_null(strchr("smhxfF", letter));
		write_event(action, sizes[(int)letter], letter != 'f' && letter != 'F');
	}
}

/* Returns where it stopped: at the script's end, or at its group's closing bracket. */
static const char *play(const char *script)
{
	while (*script && *script != ')') {
		struct action action = { .rest = script + 1 };

		if (*script != ' ')
			perform(*script, &action);
		script = action.rest;
	}
	return script;
}

static unsigned audit(void)
{
	struct action action = { .rest = "" };

	assert_int_equal(ring->depth, 0);
	return ledger_audit(ring_count(ring), iterate(&action));
}

unsigned script_play(const void *script)
{
	static struct trace_unit unit = TRACE_UNIT_OF_IMAGE;
	struct trace_error error;

	assert_int_equal(trace_init(&unit), 0);
	assert_int_equal(trace_instance_create("stepped", RING_KIB, &instance), 0);
	assert_int_equal(trace_enable_patterns(instance, trace_span_of("numbered"), &error), 0);
	binding = trace_binding_of(
		instance, trace_event_find(trace_span_of("stepped"), trace_span_of("numbered")));
	ring = trace_ring(instance->buffers);

	play(script);

	unsigned losses = audit();

	/* One more record trusts what the writers left behind, and brings the count of last drops.
	 */
	instance->buffers->flags &= ~TRACE_BUFFER_CLEARING;
	play("R s R");
	assert_int_equal(audit(), losses);
	assert_false(ring_has_records(ring));
	return losses;
}
