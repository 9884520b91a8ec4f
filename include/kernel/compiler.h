/* Annotations and small macros that the whole kernel uses. */
#ifndef KERNEL_COMPILER_H
#define KERNEL_COMPILER_H

#include <kernel/types.h>

/* Marks a pointer that came from a user program: only <kernel/uaccess.h> may follow it. */
#define __user

#define __aligned(bytes) __attribute__((aligned(bytes)))
#undef __always_inline /* glibc has one too, and the tests build some files on the host */
#define __always_inline inline __attribute__((always_inline))
#define __maybe_unused __attribute__((unused))
#define __noinline __attribute__((noinline))
#define __noreturn __attribute__((noreturn))
#define __packed __attribute__((packed))
#define __printf(fmt, args) __attribute__((format(printf, fmt, args)))
#define __section(name) __attribute__((section(name)))
#define __used __attribute__((used))

/*
 * For what function tracing itself runs, and what runs while text is patched. Its helpers are
 * inlined, and tools/check_notrace.py sees that it calls nothing else that could be traced.
 */
#define __notrace __attribute__((section(".notrace.text"), no_instrument_function, flatten))

/*
 * For a function that scripts name: see docs/linux-names.md. Every call of it is a real call,
 * to that name and with those arguments: it is not inlined, split or cloned.
 */
#define __linux_name __attribute__((noipa))

#define likely(x) __builtin_expect(!!(x), 1)
#define unlikely(x) __builtin_expect(!!(x), 0)

/* Where the current function's return address is, and the real one, which a tracer may have taken.
 */
#define RETURN_SLOT() ((const unsigned long *)__builtin_frame_address(0) + 1)
#define RETURN_ADDRESS() return_address_at(RETURN_SLOT())

unsigned long return_address_at(const unsigned long *slot);

/* Keeps the compiler, though not the CPU, from moving memory accesses across it. */
#define barrier() __asm__ volatile("" ::: "memory")

/* One access, which the compiler may not split, repeat or drop. */
#define READ_ONCE(x) (*(const volatile __typeof__(x) *)&(x))
#define WRITE_ONCE(x, value) (*(volatile __typeof__(x) *)&(x) = (value))

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define container_of(ptr, type, member) ((type *)((char *)(ptr)-offsetof(type, member)))

#define BIT(n) (1UL << (n))
#define KiB (1UL << 10)
#define MiB (1UL << 20)
#define GiB (1UL << 30)

/* The alignment must be a power of two. */
#define ALIGN_DOWN(x, alignment) ((x) & ~((__typeof__(x))(alignment)-1))
#define ALIGN_UP(x, alignment) ALIGN_DOWN((x) + ((__typeof__(x))(alignment)-1), alignment)
#define IS_ALIGNED(x, alignment) (((x) & ((__typeof__(x))(alignment)-1)) == 0)
#define DIV_ROUND_UP(x, divisor) (((x) + (divisor)-1) / (divisor))

#define min(a, b)                                  \
	({                                         \
		__auto_type min_a_ = (a);          \
		__auto_type min_b_ = (b);          \
		min_a_ < min_b_ ? min_a_ : min_b_; \
	})
#define max(a, b)                                  \
	({                                         \
		__auto_type max_a_ = (a);          \
		__auto_type max_b_ = (b);          \
		max_a_ > max_b_ ? max_a_ : max_b_; \
	})
#define min_t(type, a, b) min((type)(a), (type)(b))
#define max_t(type, a, b) max((type)(a), (type)(b))
#define clamp(x, low, high) min(max(x, low), high)

/* No object lives in the last page of the address space, so a pointer can carry an errno. */
#define MAX_ERRNO 4095

static inline void *ERR_PTR(long err)
{
	return (void *)err;
}

static inline long PTR_ERR(const void *ptr)
{
	return (long)ptr;
}

static inline bool IS_ERR(const void *ptr)
{
	return (unsigned long)ptr >= (unsigned long)-MAX_ERRNO;
}

/* Passes on an error as a pointer of another type. */
static inline void *ERR_CAST(const void *ptr)
{
	return (void *)ptr;
}

#define lies_in(address, start, size) ((unsigned long)(address) - (unsigned long)(start) < (size))

#endif
