/* Describes a CPU for /proc. All are taken to be alike. */
#include "x86.h"

#include <arch/clock.h>
#include <arch/cpu.h>
#include <kernel/cpuinfo.h>
#include <kernel/text.h>

#define HZ_PER_MHZ 1000000
#define HZ_PER_KHZ 1000

/* The flags are the optional features that the kernel makes use of. */
void cpu_describe(unsigned int cpu, struct text *text)
{
	text_printf(text, "processor\t: %u\nvendor_id\t: %s\nmodel name\t: %s\n", cpu,
		    cpu_features.vendor, cpu_features.model_name);
	text_printf(text, "cpu MHz\t\t: %lu.%03lu\n", tsc_clock.hz / HZ_PER_MHZ,
		    tsc_clock.hz % HZ_PER_MHZ / HZ_PER_KHZ);
	text_printf(text, "flags\t\t: fpu tsc sse sse2 syscall lm%s%s%s%s%s%s%s\n\n",
		    cpu_features.nx ? " nx" : "", cpu_features.smep ? " smep" : "",
		    cpu_features.smap ? " smap" : "", cpu_features.rdrand ? " rdrand" : "",
		    cpu_features.rdtscp ? " rdtscp" : "", cpu_features.avx ? " xsave avx" : "",
		    cpu_features.x2apic ? " x2apic" : "");
}
