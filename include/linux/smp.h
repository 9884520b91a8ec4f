/* CPUs. */
#ifndef LINUX_SMP_H
#define LINUX_SMP_H

#include <kernel/smp.h>

#define NR_CPUS MAX_CPUS
#define smp_processor_id() ((int)cpu_id())
#define raw_smp_processor_id() smp_processor_id()
#define num_online_cpus() cpu_count
#define for_each_online_cpu(cpu) for ((cpu) = 0; (unsigned int)(cpu) < cpu_count; (cpu)++)
#define for_each_possible_cpu(cpu) for_each_online_cpu(cpu)

#endif
