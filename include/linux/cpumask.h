/* Sets of CPUs. The kernel's own cpumask_t is a number, and not this structure. */
#ifndef LINUX_CPUMASK_H
#define LINUX_CPUMASK_H

#include <linux/bitops.h>
#include <linux/smp.h>

struct cpumask {
	unsigned long bits[1];
};

#define nr_cpu_ids cpu_count
#define nr_cpumask_bits cpu_count
#define num_possible_cpus() cpu_count
#define cpumask_bits(mask) ((mask)->bits)

/* These last until the end of the block that uses them. */
#define cpumask_of(cpu) (&(const struct cpumask){ { 1UL << (cpu) } })
#define cpu_online_mask (&(const struct cpumask){ { (1UL << cpu_count) - 1 } })
#define cpu_possible_mask cpu_online_mask

static inline void cpumask_clear(struct cpumask *mask)
{
	mask->bits[0] = 0;
}

static inline void cpumask_copy(struct cpumask *to, const struct cpumask *from)
{
	*to = *from;
}

static inline void cpumask_set_cpu(unsigned int cpu, struct cpumask *mask)
{
	__atomic_fetch_or(mask->bits, 1UL << cpu, __ATOMIC_RELAXED);
}

static inline void cpumask_clear_cpu(unsigned int cpu, struct cpumask *mask)
{
	__atomic_fetch_and(mask->bits, ~(1UL << cpu), __ATOMIC_RELAXED);
}

static inline bool cpumask_test_cpu(unsigned int cpu, const struct cpumask *mask)
{
	return mask->bits[0] >> cpu & 1;
}

static inline unsigned int cpumask_weight(const struct cpumask *mask)
{
	return hweight64(mask->bits[0]);
}

#endif
