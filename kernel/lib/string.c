/*
 * Memory and string functions.
 *
 * An emulator runs each iteration of a REP instruction as an instruction of its own, and pays for a
 * branch each time. So blocks move by unrolled loops of whole words, at any alignment.
 */
#include <kernel/string.h>

/* Without this, GCC recognises the loops below and turns them into calls to themselves. */
#ifndef __clang__
#pragma GCC optimize("no-tree-loop-distribute-patterns")
#endif

typedef u64 __attribute__((may_alias, aligned(1))) word_t;
typedef u32 __attribute__((may_alias, aligned(1))) half_word_t;

#define WORD sizeof(word_t)
#define HALF_WORD sizeof(half_word_t)
#define BLOCK_WORDS 8
#define BLOCK (BLOCK_WORDS * WORD)

/* Everything is read before anything is written, so the two sides may overlap. */
static __always_inline void copy_under_a_word(u8 *dst, const u8 *src, size_t len)
{
	if (len >= HALF_WORD) {
		u32 head = *(const half_word_t *)src;
		u32 tail = *(const half_word_t *)(src + len - HALF_WORD);

		*(half_word_t *)dst = head;
		*(half_word_t *)(dst + len - HALF_WORD) = tail;
	} else if (len) {
		u8 head = src[0], middle = src[len / 2], tail = src[len - 1];

		dst[0] = head;
		dst[len / 2] = middle;
		dst[len - 1] = tail;
	}
}

/* The same, for @count to twice as many words: that many from each end. */
static __always_inline void copy_both_ends(u8 *dst, const u8 *src, size_t len, int count)
{
	u64 head[2], tail[2];

	for (int i = 0; i < count; i++) {
		head[i] = ((const word_t *)src)[i];
		tail[i] = ((const word_t *)(src + len))[-1 - i];
	}
	for (int i = 0; i < count; i++) {
		((word_t *)dst)[i] = head[i];
		((word_t *)(dst + len))[-1 - i] = tail[i];
	}
}

/* Also right for an overlap with @dst below @src. */
static __always_inline void copy_forwards(u8 *dst, const u8 *src, size_t len)
{
	if (len <= 4 * WORD) {
		if (len > 2 * WORD)
			copy_both_ends(dst, src, len, 2);
		else if (len >= WORD)
			copy_both_ends(dst, src, len, 1);
		else
			copy_under_a_word(dst, src, len);
		return;
	}

	u8 *last = dst + len - WORD;
	u64 tail = *(const word_t *)(src + len - WORD);

	for (; len >= BLOCK; len -= BLOCK, dst += BLOCK, src += BLOCK) {
#pragma GCC unroll 8
		for (int i = 0; i < BLOCK_WORDS; i++)
			((word_t *)dst)[i] = ((const word_t *)src)[i];
	}
	for (; dst < last; dst += WORD, src += WORD)
		*(word_t *)dst = *(const word_t *)src;
	*(word_t *)last = tail;
}

__notrace void *memcpy(void *dst, const void *src, size_t len)
{
	copy_forwards(dst, src, len);
	return dst;
}

__notrace void *memmove(void *dst, const void *src, size_t len)
{
	if ((uintptr_t)dst - (uintptr_t)src >= len) {
		copy_forwards(dst, src, len);
		return dst;
	}
	for (; len >= WORD; len -= WORD)
		*(word_t *)((u8 *)dst + len - WORD) =
			*(const word_t *)((const u8 *)src + len - WORD);
	copy_under_a_word(dst, src, len);
	return dst;
}

__notrace void *memset(void *dst, int byte, size_t len)
{
	u64 pattern = (u8)byte * 0x0101010101010101UL;
	u8 *next = dst;

	if (len < WORD) {
		while (len--)
			*next++ = byte;
		return dst;
	}

	u8 *last = next + len - WORD;

	for (; len >= BLOCK; len -= BLOCK, next += BLOCK) {
#pragma GCC unroll 8
		for (int i = 0; i < BLOCK_WORDS; i++)
			((word_t *)next)[i] = pattern;
	}
	for (; next < last; next += WORD)
		*(word_t *)next = pattern;
	*(word_t *)last = pattern;
	return dst;
}

int memcmp(const void *a, const void *b, size_t len)
{
	const u8 *left = a, *right = b;

	for (size_t i = 0; i < len; i++)
		if (left[i] != right[i])
			return left[i] - right[i];
	return 0;
}

void *memchr(const void *mem, int byte, size_t len)
{
	for (const u8 *next = mem; len; len--, next++)
		if (*next == (u8)byte)
			return (void *)next;
	return NULL;
}

size_t strlen(const char *str)
{
	const char *end = str;

	while (*end)
		end++;
	return end - str;
}

size_t strnlen(const char *str, size_t limit)
{
#pragma GCC unroll 8
	for (size_t len = 0; len < limit; len++)
		if (!str[len])
			return len;
	return limit;
}

int strcmp(const char *a, const char *b)
{
	return strncmp(a, b, SIZE_MAX);
}

int strncmp(const char *a, const char *b, size_t limit)
{
	for (size_t i = 0; i < limit; i++)
		if (a[i] != b[i] || !a[i])
			return (u8)a[i] - (u8)b[i];
	return 0;
}

char *strchr(const char *str, int c)
{
	for (; *str != (char)c; str++)
		if (!*str)
			return NULL;
	return (char *)str;
}

char *strrchr(const char *str, int c)
{
	const char *found = NULL;

	do {
		if (*str == (char)c)
			found = str;
	} while (*str++);
	return (char *)found;
}

size_t strspn(const char *str, const char *accept)
{
	size_t len = 0;

	while (str[len] && strchr(accept, str[len]))
		len++;
	return len;
}

size_t strcspn(const char *str, const char *reject)
{
	size_t len = 0;

	while (!strchr(reject, str[len]))
		len++;
	return len;
}

size_t strlcpy(char *dst, const char *src, size_t size)
{
	size_t len = strlen(src);

	if (size) {
		size_t kept = min(len, size - 1);

		memcpy(dst, src, kept);
		dst[kept] = '\0';
	}
	return len;
}
