/*
 * The only instructions in the kernel that touch user addresses. Each is in the exception table,
 * so a fault that cannot be resolved resumes at a fix-up, which reports it.
 */
#include <arch/cpu.h>
#include <arch/extable.h>
#include <kernel/uaccess.h>

#define BLOCK 64
#define BULK 1024

/* SMAP's instructions are undefined on a CPU without it. */
static __always_inline void user_access_begin(void)
{
	if (cpu_features.smap)
		__asm__ volatile("stac" : : : "memory");
}

static __always_inline void user_access_end(void)
{
	if (cpu_features.smap)
		__asm__ volatile("clac" : : : "memory");
}

/*
 * Either side may be the user's. A short copy is some words from each end, which may overlap. A
 * longer one goes in blocks, and a bulk one by REP, whose start-up is then repaid. Four or eight
 * bytes move in one access, as a futex word must.
 */
static __always_inline int copy_user(void *dst, const void *src, size_t len)
{
	u64 data;

	user_access_begin();
	/* clang-format off */
	__asm__ volatile(
		".macro copy_words index, offsets:vararg\n"
		".irp offset, \\offsets\n"
		"8:	movq \\offset(%[src]\\index), %[data]\n"
		"9:	movq %[data], \\offset(%[dst]\\index)\n"
			EXTABLE(8b, 6f)
			EXTABLE(9b, 6f)
		".endr\n"
		".endm\n"
		"	cmpq %[block], %[len]\n"
		"	ja 1f\n"
		"2:	cmpl $32, %k[len]\n"
		"	ja 32f\n"
		"	cmpl $16, %k[len]\n"
		"	ja 16f\n"
		"	cmpl $8, %k[len]\n"
		"	ja 18f\n"
		"	je 10f\n"
		"	cmpl $4, %k[len]\n"
		"	jne 5f\n"
		"8:	movl (%[src]), %k[data]\n"
		"9:	movl %k[data], (%[dst])\n"
			EXTABLE(8b, 6f)
			EXTABLE(9b, 6f)
		"	xorl %k[len], %k[len]\n"
		"	jmp 6f\n"
		"5:	rep movsb\n"
			EXTABLE(5b, 6f)
		"	jmp 6f\n"
		"3:	copy_words \",%[len]\", -8\n"
		"	shrq $3, %[len]\n"
		"8:	rep movsq\n"
			EXTABLE(8b, 6f)
		"	jmp 6f\n"
		"1:	cmpq %[bulk], %[len]\n"
		"	jae 3b\n"
		"4:	copy_words \"\", 0, 8, 16, 24, 32, 40, 48, 56\n"
		"	addq %[block], %[src]\n"
		"	addq %[block], %[dst]\n"
		"	subq %[block], %[len]\n"
		"	cmpq %[block], %[len]\n"
		"	ja 4b\n"
		"	cmpl $8, %k[len]\n"
		"	jae 2b\n"
		"	jmp 10f\n"
		"32:	copy_words \"\", 16, 24\n"
		"	copy_words \",%[len]\", -32, -24\n"
		"16:	copy_words \"\", 8\n"
		"	copy_words \",%[len]\", -16\n"
		"18:	copy_words \"\", 0\n"
		"10:	copy_words \",%[len]\", -8\n"
		"	xorl %k[len], %k[len]\n"
		"6:\n"
		".purgem copy_words\n"
		: [dst] "+D"(dst), [src] "+S"(src), [len] "+c"(len), [data] "=&r"(data)
		: [block] "i"(BLOCK), [bulk] "i"(BULK)
		: "memory", "cc");
	/* clang-format on */
	user_access_end();
	return len ? -EFAULT : 0;
}

int copy_from_user(void *dst, const void __user *src, size_t len)
{
	return likely(access_ok(src, len)) ? copy_user(dst, src, len) : -EFAULT;
}

int copy_to_user(void __user *dst, const void *src, size_t len)
{
	return likely(access_ok(dst, len)) ? copy_user(dst, src, len) : -EFAULT;
}

long strncpy_from_user(char *dst, const char __user *src, size_t size)
{
	long len = 0;
	u8 byte;

	if (!size)
		return 0;
	/* The page at USER_END is never mapped, so a string cannot run on out of user space. */
	if (!access_ok(src, 1))
		return -EFAULT;
	user_access_begin();
	/* clang-format off */
	__asm__ volatile(
		"1:	movb (%[src],%[len]), %[byte]\n"
			EXTABLE(1b, 2f)
		"	movb %[byte], (%[dst],%[len])\n"
		"	testb %[byte], %[byte]\n"
		"	jz 3f\n"
		"	incq %[len]\n"
		"	cmpq %[size], %[len]\n"
		"	jb 1b\n"
		"	jmp 3f\n"
		"2:	movq %[fault], %[len]\n"
		"3:\n"
		: [len] "+&r"(len), [byte] "=&q"(byte)
		: [src] "r"(src), [dst] "r"(dst), [size] "r"(size), [fault] "i"(-EFAULT)
		: "memory", "cc");
	/* clang-format on */
	user_access_end();
	return len;
}
