/* The architecture's part of /proc/cpuinfo and /sys/devices/system/cpu. */
#ifndef KERNEL_CPUINFO_H
#define KERNEL_CPUINFO_H

struct text;

void cpu_describe(unsigned int cpu, struct text *text);

struct cpu_place {
	unsigned int package, core; /* a core's number is within its package */
};

struct cpu_place cpu_place(unsigned int cpu);

/* The text of /proc/interrupts. */
void interrupts_describe(struct text *text);

#endif
