/* A kernel that is really a Linux process, with its hooks in C++. It prints formats and records. */
#include "shared.h"
#define CREATE_TRACE_POINTS
#include "objects.h"
#include <trace/arena.h>
#include <trace/enable.h>
#include <trace/reader.h>
#include <trace/unit.h>

#include <sys/mman.h>
#include <unistd.h>

constexpr uintptr_t page_size = 4096;

TRACE_DEFINE_ARENA(arena, 128 * 1024);

/* clang-format off */
void trace_port_probe_enter() {}
void trace_port_probe_leave() {}
void trace_port_wait_for_probes() {}
void trace_port_lock() {}
void trace_port_unlock() {}
unsigned trace_port_cpu_count() { return 1; }
uint64_t trace_port_clock() { return 1000; }
void *trace_port_alloc(size_t size) { return trace_arena_alloc(&arena, size); }
void trace_port_free(void *memory) { trace_arena_free(memory); }
void trace_port_describe(trace_entry *entry, uint16_t type) { *entry = { type, 0, 0, 0 }; }
unsigned trace_port_stack(uintptr_t *, unsigned) { return 0; }
bool trace_port_symbol_at(uintptr_t, trace_symbol *) { return false; }
/* clang-format on */

bool trace_port_local_swap(uint64_t *word, uint64_t expected, uint64_t desired)
{
	return trace_swap(*word, expected, desired);
}

/* Tracepoints are only ever enabled here. */
void trace_port_patch(const trace_site *, const trace_site *)
{
	for (auto site = __start___jump_table; site < __stop___jump_table; site++) {
		auto code = reinterpret_cast<uint8_t *>(site->code);
		auto distance = static_cast<int32_t>(site->target - site->code - SITE_SIZE);

		if (site->tracepoint->probes) {
			mprotect(code - site->code % page_size, 2 * page_size,
				 PROT_READ | PROT_WRITE | PROT_EXEC);
			code[0] = SITE_JMP_OPCODE;
			__builtin_memcpy(code + 1, &distance, sizeof(distance));
		}
	}
}

static void say(unsigned long bits, const char *format, ...)
{
	va_list list;

	va_start(list, format);
	trace_extras(bits, format, &list);
	va_end(list);
}

static void fire()
{
	Scope<1> scope;

	disk::Request{ disk::Kind::read, 7 }.submit();
	trace_word("hello", 2);
	trace_reprinted("a", 1);
	say(0, "unmet");
	say(5, "<%d>", 42);
	fire_elsewhere();
}

extern "C" int main()
{
	static trace_unit unit = TRACE_UNIT_OF_IMAGE;
	static trace_reader reader;
	static char page[16384];
	trace_text text = trace_text_on(page, sizeof(page));
	trace_instance *instance;

	if (trace_init(&unit) || trace_instance_create("", 16, &instance))
		return 1;
	fire();
	if (trace_enable_system(instance, "shared", true) ||
	    trace_enable_system(instance, "objects", true))
		return 1;
	fire();
	trace_for_each(event, trace_events)
		trace_event_show_format(&text, event);
	trace_reader_open(&reader, instance, TRACE_ALL_CPUS, TRACE_READ_CONSUMING);
	while (trace_reader_next(&reader, &text))
		;
	return write(1, page, text.length) < 0;
}
