/* The architecture's part of /proc/cpuinfo. */
#ifndef KERNEL_CPUINFO_H
#define KERNEL_CPUINFO_H

struct text;

void cpu_describe(unsigned int cpu, struct text *text);

#endif
