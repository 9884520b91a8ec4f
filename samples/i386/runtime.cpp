/* What a compiler expects even of a freestanding program, and a 32-bit one's 64-bit division. */
#include <stddef.h>
#include <stdint.h>

extern "C" {
void *memcpy(void *to, const void *from, size_t size)
{
	void *next = to;

	asm volatile("rep movsb" : "+D"(next), "+S"(from), "+c"(size) : : "memory");
	return to;
}

void *memmove(void *to, const void *from, size_t size)
{
	if (to < from)
		return memcpy(to, from, size); /* which goes upwards */
	while (size--)
		static_cast<char *>(to)[size] = static_cast<const char *>(from)[size];
	return to;
}

void *memset(void *to, int byte, size_t size)
{
	void *next = to;

	asm volatile("rep stosb" : "+D"(next), "+c"(size) : "a"(byte) : "memory");
	return to;
}

int memcmp(const void *a, const void *b, size_t size)
{
	auto left = static_cast<const uint8_t *>(a), right = static_cast<const uint8_t *>(b);

	for (size_t i = 0; i < size; i++) {
		if (left[i] != right[i])
			return left[i] - right[i];
	}
	return 0;
}

/* A kernel that links a 32-bit libgcc has these already. */
uint64_t __udivmoddi4(uint64_t number, uint64_t divisor, uint64_t *remainder)
{
	uint64_t quotient = 0, rest = 0;

	for (int bit = 63; bit >= 0; bit--) {
		rest = rest << 1 | (number >> bit & 1);
		quotient = quotient << 1 | (rest >= divisor);
		if (rest >= divisor)
			rest -= divisor;
	}
	if (remainder)
		*remainder = rest;
	return quotient;
}

uint64_t __udivdi3(uint64_t number, uint64_t divisor)
{
	return __udivmoddi4(number, divisor, nullptr);
}

uint64_t __umoddi3(uint64_t number, uint64_t divisor)
{
	__udivmoddi4(number, divisor, &number);
	return number;
}
}
