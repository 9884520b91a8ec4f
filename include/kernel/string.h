/* Memory and string functions, with the C library's meanings. */
#ifndef KERNEL_STRING_H
#define KERNEL_STRING_H

#include <kernel/compiler.h>
#include <trace/text.h>

void *memcpy(void *dst, const void *src, size_t len);
void *memmove(void *dst, const void *src, size_t len);
void *memset(void *dst, int byte, size_t len);
int memcmp(const void *a, const void *b, size_t len);
void *memchr(const void *mem, int byte, size_t len);

size_t strlen(const char *str);
size_t strnlen(const char *str, size_t limit);
int strcmp(const char *a, const char *b);
int strncmp(const char *a, const char *b, size_t limit);
char *strchr(const char *str, int c);
char *strrchr(const char *str, int c);
size_t strspn(const char *str, const char *accept);
size_t strcspn(const char *str, const char *reject);

/* Copies what fits and always terminates, unless @size is 0. Returns strlen(@src). */
size_t strlcpy(char *dst, const char *src, size_t size);

/* The tracing core has the kernel's only formatter. */
#define snprintf trace_snprintf
#define vsnprintf trace_vsnprintf

#endif
