/* Accesses to a word that another CPU, or an interrupt, also uses. */
#ifndef TRACE_ATOMIC_H
#define TRACE_ATOMIC_H

#include <stdbool.h>
#include <stdint.h>

#define trace_load(word) TRACE_LOAD(word, __ATOMIC_RELAXED)
#define trace_store(word, value) TRACE_STORE(word, value, __ATOMIC_RELAXED)
#define trace_add(word, amount) trace_fetch(add, word, amount, __ATOMIC_RELAXED)

/* Whoever acquires a published value also sees all that was written before it. */
#define trace_publish(word, value) TRACE_STORE(word, value, __ATOMIC_RELEASE)
#define trace_acquire(word) TRACE_LOAD(word, __ATOMIC_ACQUIRE)

/* Orders accesses as an interrupt on this CPU sees them. It costs no instruction. */
#define trace_barrier() __atomic_signal_fence(__ATOMIC_SEQ_CST)

#if !defined(__i386__) && !defined(__aarch64__)

/*
 * Compare and exchange, ordered both ways. A failure reloads `expected`. No weaker order is asked
 * for even then, since GCC before 13 for RISC-V decides by that one whether a success releases.
 */
#define trace_swap(word, expected, desired)                                                 \
	__atomic_compare_exchange_n(&(word), &(expected), desired, false, __ATOMIC_SEQ_CST, \
				    __ATOMIC_SEQ_CST)

/* Applies add, and, or or xor to a word of 32 or 64 bits, and gives its value before. */
#define trace_fetch(operation, word, value, order) __atomic_fetch_##operation(&(word), value, order)

#else
#include <trace/atomic_fallback.h>
#endif

#ifndef TRACE_LOAD
#define TRACE_LOAD(word, order) __atomic_load_n(&(word), order)
#define TRACE_STORE(word, value, order) __atomic_store_n(&(word), value, order)
#endif

#endif
