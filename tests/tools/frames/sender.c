/*
 * A kernel that is really a process, for test_decode.py: two CPUs, symbols, tasks and a clock that
 * repeats. It writes EVENTS events on each CPU, and then panics in the middle of a line. Or it
 * writes only what needs the legend, and falls quiet.
 */
#define CREATE_TRACE_POINTS
#include <trace/arena.h>
#include <trace/enable.h>
#include <trace/frames.h>
#include <trace/legend.h>
#include <trace/names.h>
#include <trace/printk.h>
#include <trace/timeline.h>
#include <trace/tracepoint.h>
#include <trace/unit.h>

#define EVENTS 3000
#define BURST_START 1000 /* nothing is sent from here */
#define BURST_END 2000
#define SYMBOLS 700 /* more than the sender remembers */
#define SECOND 1000000000ull
#define TEXT 0x80000000ul

#undef TRACE_SYSTEM
#define TRACE_SYSTEM test

/* clang-format off */
TRACE_EVENT(numbered,
	TP_PROTO(unsigned int number, const char *text),
	TP_ARGS(number, text),
	TP_STRUCT__entry(
		__field(unsigned int, number)
		__field(unsigned long, ip)
		__string(text, text)
	),
	TP_fast_assign(
		__entry->number = number;
		__entry->ip = TEXT + number % SYMBOLS * 0x100 + 5;
		__assign_str(text);
	),
	TP_printk("number=%u %ps <%s>", __entry->number, (void *)__entry->ip, __get_str(text))
);

TRACE_DEFINE_ARENA(arena, 256 * 1024);
static unsigned cpu;
static int32_t pid;
static uint64_t now;

void trace_port_probe_enter(void) {}
void trace_port_probe_leave(void) {}
void trace_port_wait_for_probes(void) {}
void trace_port_lock(void) {}
void trace_port_unlock(void) {}
unsigned trace_port_cpu(void) { return cpu; }
unsigned trace_port_cpu_count(void) { return 2; }
uint64_t trace_port_clock(void) { return now; }
void *trace_port_alloc(size_t size) { return trace_arena_alloc(&arena, size); }
void trace_port_free(void *memory) { trace_arena_free(memory); }
/* clang-format on */

bool trace_port_local_swap(uint64_t *word, uint64_t expected, uint64_t desired)
{
	return trace_swap(*word, expected, desired);
}

void trace_port_describe(struct trace_entry *entry, uint16_t type)
{
	*entry = (struct trace_entry){ .type = type, .pid = pid };
}

unsigned trace_port_stack(uintptr_t *frames, unsigned capacity)
{
	(void)frames, (void)capacity;
	return 0;
}

bool trace_port_symbol_at(uintptr_t address, struct trace_symbol *symbol)
{
	static char name[16];
	uintptr_t index = (address - TEXT) / 0x100;

	trace_snprintf(name, sizeof(name), "function%u", (unsigned)index);
	*symbol = (struct trace_symbol){ name, NULL, TEXT + index * 0x100, 0x80 };
	return index < SYMBOLS;
}

void console_write(const char *bytes, size_t length);
void power_off(void);
int send_everything(bool only_legend);

static struct trace_frames frames;
static bool panics;

static void write_line(const char *bytes, size_t length)
{
	console_write(bytes, panics ? length / 2 : length);
	if (!panics)
		return;
	panics = false;
	console_write("panic!\n", 7);
	trace_frames_finish(&frames);
	power_off();
}

static int send_legend(struct trace_instance *instance)
{
	static const char *const calls[] = { NULL, "fork", "sbrk" };

	if (trace_printk_init() || trace_enable_system(instance, "raw_syscalls", true))
		return 3;
	trace_name_syscalls(calls, TRACE_COUNT(calls));
	pid = 1;
	for (long number = 0; number < 4; number++)
		trace_sys_exit(number, 0);
	trace_printk("\"%s\" is %ld\n", "depth", -5l);
	trace_printk("plain\n");
	for (; now < 10 * SECOND; now += SECOND) {
		trace_frames_send(&frames, SIZE_MAX);
		console_write("second\n", 7);
	}
	return 0;
}

int send_everything(bool only_legend)
{
	static struct trace_unit unit = TRACE_UNIT_OF_IMAGE;
	static struct trace_name names[1];
	static char text[1001], name[16];
	struct trace_instance *instance;

	trace_frames_finish(&frames); /* a panic may come first */
	trace_names = (struct trace_names){ names, TRACE_COUNT(names) };
	__builtin_memset(text, 'x', sizeof(text) - 1);
	if (trace_init(&unit) || trace_instance_create("", 8, &instance) ||
	    trace_enable_system(instance, "test", true))
		return 1;
	trace_frames_start(&frames, instance, write_line);
	if (only_legend)
		return send_legend(instance);
	for (unsigned number = 0; number < EVENTS; number++) {
		pid = (int32_t)(1 + number / 1000);
		trace_snprintf(name, sizeof(name), "task%d", pid);
		trace_name_save(pid, name);
		now = (number + 1) * 1000000ull + (number > 2500 ? SECOND : 0);
		for (cpu = 0; cpu < 2; cpu++)
			trace_numbered(number, number % 100 == 7 ? text : "");
		cpu = 0;
		panics = number == EVENTS - 1;
		if (number % 10 != 9 || (number >= BURST_START && number < BURST_END - 1))
			continue;
		while (trace_frames_send(&frames, 500))
			console_write("console {text}\n", 15);
	}
	return 2;
}
