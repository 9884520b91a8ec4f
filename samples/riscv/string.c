/* The four functions that a compiler expects even of a freestanding program. */
#include <stddef.h>

void *memcpy(void *to, const void *from, size_t size)
{
	for (size_t i = 0; i < size; i++)
		((char *)to)[i] = ((const char *)from)[i];
	return to;
}

void *memmove(void *to, const void *from, size_t size)
{
	if (to < from)
		return memcpy(to, from, size); /* which goes upwards */
	while (size--)
		((char *)to)[size] = ((const char *)from)[size];
	return to;
}

void *memset(void *to, int byte, size_t size)
{
	for (size_t i = 0; i < size; i++)
		((char *)to)[i] = (char)byte;
	return to;
}

int memcmp(const void *a, const void *b, size_t size)
{
	for (const unsigned char *left = a, *right = b; size--; left++, right++) {
		if (*left != *right)
			return *left - *right;
	}
	return 0;
}
