/* Atomic counters. */
#ifndef LINUX_ATOMIC_H
#define LINUX_ATOMIC_H

#include <kernel/types.h>

/* clang-format off */
#define ATOMIC_DEFINE(name, type)						\
	typedef struct { type counter; } name##_t;				\
	static inline type name##_read(const name##_t *atomic)			\
	{ return __atomic_load_n(&atomic->counter, __ATOMIC_RELAXED); }		\
	static inline void name##_set(name##_t *atomic, type value)		\
	{ __atomic_store_n(&atomic->counter, value, __ATOMIC_RELAXED); }	\
	static inline type name##_xchg(name##_t *atomic, type value)		\
	{ return __atomic_exchange_n(&atomic->counter, value, __ATOMIC_SEQ_CST); } \
	static inline type name##_cmpxchg(name##_t *atomic, type old, type value) \
	{ return __sync_val_compare_and_swap(&atomic->counter, old, value); }	\
	static inline type name##_add_return(type amount, name##_t *atomic)	\
	{ return __atomic_add_fetch(&atomic->counter, amount, __ATOMIC_SEQ_CST); } \
	static inline type name##_sub_return(type amount, name##_t *atomic)	\
	{ return __atomic_sub_fetch(&atomic->counter, amount, __ATOMIC_SEQ_CST); } \
	static inline type name##_inc_return(name##_t *atomic) { return name##_add_return(1, atomic); } \
	static inline type name##_dec_return(name##_t *atomic) { return name##_sub_return(1, atomic); } \
	static inline void name##_add(type amount, name##_t *atomic) { name##_add_return(amount, atomic); } \
	static inline void name##_sub(type amount, name##_t *atomic) { name##_sub_return(amount, atomic); } \
	static inline void name##_inc(name##_t *atomic) { name##_add(1, atomic); } \
	static inline void name##_dec(name##_t *atomic) { name##_sub(1, atomic); } \
	static inline bool name##_dec_and_test(name##_t *atomic) { return !name##_dec_return(atomic); }

ATOMIC_DEFINE(atomic, int)
ATOMIC_DEFINE(atomic_long, long)
ATOMIC_DEFINE(atomic64, long long)

#define ATOMIC_INIT(value) { (value) }
#define ATOMIC_LONG_INIT ATOMIC_INIT
#define ATOMIC64_INIT ATOMIC_INIT
/* clang-format on */

#endif
