/*
 * The part of <trace/atomic.h> for CPUs on which the compiler's built-ins do not suit a kernel. For
 * i386, 64-bit loads and stores go through the x87 or SSE registers, which hold a user program's
 * state. For arm64, updates call a library that asks the C library about the CPU.
 */
#ifndef TRACE_ATOMIC_FALLBACK_H
#define TRACE_ATOMIC_FALLBACK_H

#define trace_swap(word, expected, desired)                                        \
	({                                                                         \
		__typeof__(word) hoped_ = (expected);                              \
		((expected) = TRACE_EXCHANGE_IF(word, hoped_, desired)) == hoped_; \
	})

#define TRACE_OPERATOR_add +
#define TRACE_OPERATOR_and &
#define TRACE_OPERATOR_or |
#define TRACE_OPERATOR_xor ^

#define trace_fetch(operation, word, value, order)                                        \
	({                                                                                \
		__typeof__(word) operand_ = (value), old_ = trace_load(word);             \
		while (!trace_swap(word, old_, old_ TRACE_OPERATOR_##operation operand_)) \
			;                                                                 \
		old_;                                                                     \
	})

#ifdef __aarch64__

/* Gives what the word held. `width` is the prefix of its registers. */
#define TRACE_EXCLUSIVE(width, word, expected, desired)                      \
	({                                                                   \
		__typeof__(word) found_, desired_ = (desired);               \
		uint32_t failed_;                                            \
		__asm__ volatile("1: ldaxr %" width "0, %2\n"                \
				 "cmp %" width "0, %" width "3\n"            \
				 "b.ne 2f\n"                                 \
				 "stlxr %w1, %" width "4, %2\n"              \
				 "cbnz %w1, 1b\n"                            \
				 "2:"                                        \
				 : "=&r"(found_), "=&r"(failed_), "+Q"(word) \
				 : "r"(expected), "r"(desired_)              \
				 : "cc", "memory");                          \
		found_;                                                      \
	})

#define TRACE_EXCHANGE_IF(word, expected, desired)                         \
	(sizeof(word) == 8 ? TRACE_EXCLUSIVE("x", word, expected, desired) \
			   : TRACE_EXCLUSIVE("w", word, expected, desired))

#endif

#ifdef __i386__

/* Unlike the newer built-in, this is CMPXCHG8B even for a word that is aligned to 4. */
#define TRACE_EXCHANGE_IF(word, expected, desired) \
	__sync_val_compare_and_swap(&(word), expected, desired)

static inline __attribute__((__always_inline__)) uint64_t trace_load_64(const void *word)
{
	return TRACE_EXCHANGE_IF(*(uint64_t *)(uintptr_t)word, 0, 0);
}

static inline __attribute__((__always_inline__)) void trace_store_64(void *word, uint64_t value)
{
	uint64_t old = 0;

	while (!trace_swap(*(uint64_t *)word, old, value))
		;
}

#ifdef __cplusplus

#define TRACE_IS_64(word) (sizeof(word) == sizeof(uint64_t))
#define TRACE_LOAD(word, order)                                                                  \
	(TRACE_IS_64(word) ? (__typeof__(__atomic_load_n(&(word), order)))trace_load_64(&(word)) \
			   : __atomic_load_n(&(word), order))
#define TRACE_STORE(word, value, order)                                 \
	(TRACE_IS_64(word) ? trace_store_64(&(word), (uint64_t)(value)) \
			   : __atomic_store_n(&(word), value, order))

#else

/* clang-format off */
#define TRACE_IF_64(word, then, otherwise) _Generic((word), uint64_t: (then), default: (otherwise))
/* clang-format on */

#define TRACE_LOAD(word, order) \
	TRACE_IF_64(word, trace_load_64(&(word)), __atomic_load_n(&(word), order))
#define TRACE_STORE(word, value, order)                                         \
	TRACE_IF_64(word, trace_store_64(&(word), TRACE_IF_64(word, value, 0)), \
		    __atomic_store_n(&(word), value, order))

#endif
#endif

#endif
