/* Which core and package a CPU is in. */
#include "x86.h"

#include <arch/cpu.h>
#include <kernel/cpuinfo.h>

#define CPUID_TOPOLOGY 0xb
#define TOPOLOGY_THREADS 0
#define TOPOLOGY_CORES 1
#define TOPOLOGY_WIDTH 0x1f

/* How many low bits of an APIC ID tell CPUs apart up to a level. 0 if the CPU does not say. */
static unsigned int level_width(u32 level)
{
	if (cpuid(0).eax < CPUID_TOPOLOGY)
		return 0;
	return cpuid_part(CPUID_TOPOLOGY, level).eax & TOPOLOGY_WIDTH;
}

struct cpu_place cpu_place(unsigned int cpu)
{
	unsigned int id = acpi.apic_ids[cpu], width = level_width(TOPOLOGY_CORES);

	return (struct cpu_place){
		.package = id >> width,
		.core = (id & ((1U << width) - 1)) >> level_width(TOPOLOGY_THREADS),
	};
}
