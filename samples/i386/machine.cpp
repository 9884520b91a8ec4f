#include "machine.h"
#include <trace/port.h>

namespace
{
constexpr uint16_t pic_command = 0x20, pic_data = 0x21, pic_end_of_interrupt = 0x20;
constexpr uint16_t pit_counter = 0x40, pit_mode = 0x43, pit_periodic = 0x34, pit_per_ms = 1193;
constexpr uint16_t uart_data = 0x3f8, uart_status = 0x3fd, uart_ready = 0x20;
constexpr uint16_t acpi_control = 0x604, acpi_power_off = 0x2000, debug_exit = 0x501;
constexpr uint16_t code_segment = 0x08, interrupt_gate = 0x8e00;
constexpr uint8_t timer_vector = 0x20, spurious_vector = timer_vector + 7;

/* Edge-triggered, the vectors, the second PIC's line, 8086 mode; then all but the timer masked. */
constexpr uint8_t pic_start = 0x11, pic_settings[] = { timer_vector, 0x04, 0x01, 0xfe };

constexpr uintptr_t hpet_address = 0xfed00000;
constexpr unsigned hpet_period = 0x04, hpet_enable = 0x10, hpet_low = 0xf0, hpet_high = 0xf4;
constexpr uint32_t fs_per_ns = 1000000;

struct Gate {
	uint16_t low, segment, kind, high;
} gates[machine::syscall_vector + 1];

uint32_t ns_per_count;

template <typename Value> void out(uint16_t port, Value value)
{
	asm volatile("out %0, %1" : : "a"(value), "d"(port));
}

uint8_t in(uint16_t port)
{
	uint8_t value;

	asm volatile("in %1, %0" : "=a"(value) : "d"(port));
	return value;
}

volatile uint32_t &hpet(unsigned offset)
{
	return *reinterpret_cast<volatile uint32_t *>(hpet_address + offset);
}

void set_gate(int vector, void (*entry)())
{
	auto address = reinterpret_cast<uintptr_t>(entry);

	gates[vector] = { uint16_t(address), code_segment, interrupt_gate,
			  uint16_t(address >> 16) };
}

[[gnu::naked]] TRACE_NOTRACE void spurious_entry()
{
	asm("iret");
}

TRACE_NOTRACE void fault_entry()
{
	machine::power_off(false);
}
} // namespace

void machine::start()
{
	const struct [[gnu::packed]] {
		uint16_t limit;
		Gate *start;
	} table = { sizeof(gates) - 1, gates };

	for (int vector = 0; vector < timer_vector; vector++)
		set_gate(vector, fault_entry);
	set_gate(timer_vector, timer_entry);
	set_gate(spurious_vector, spurious_entry);
	set_gate(syscall_vector, syscall_entry);
	asm volatile("lidt %0" : : "m"(table) : "memory");

	out(pic_command, pic_start);
	for (uint8_t setting : pic_settings)
		out(pic_data, setting);
	out<uint8_t>(pit_mode, pit_periodic);
	out<uint8_t>(pit_counter, pit_per_ms & 0xff);
	out<uint8_t>(pit_counter, pit_per_ms >> 8);

	ns_per_count = hpet(hpet_period) / fs_per_ns;
	hpet(hpet_enable) = 1;
}

uint64_t machine::clock_ns()
{
	uint32_t high, low;

	do {
		high = hpet(hpet_high);
		low = hpet(hpet_low);
	} while (high != hpet(hpet_high));
	return (uint64_t(high) << 32 | low) * ns_per_count;
}

void machine::end_interrupt()
{
	out<uint8_t>(pic_command, pic_end_of_interrupt);
}

void machine::console_write(const char *bytes, size_t length)
{
	for (size_t i = 0; i < length; i++) {
		while (!(in(uart_status)&uart_ready))
			;
		out(uart_data, bytes[i]);
	}
}

void machine::power_off(bool success)
{
	if (!success)
		out<uint8_t>(debug_exit, 0); /* QEMU's exit status is 1 */
	out(acpi_control, acpi_power_off);
	for (;;)
		asm volatile("cli; hlt");
}
